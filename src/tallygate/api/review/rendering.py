"""Fills the templates. Jinja escapes every value, and the filters also show what a value hides."""

import base64
import hashlib
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tallygate.approvals import visible
from tallygate.approvals.desk import MAX_REASON_LENGTH
from tallygate.approvals.package import in_full, undoing

_STYLE = files(__package__).joinpath("templates/style.css").read_text()
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    # With no-referrer a browser would send its form with the origin "null".
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


def _marked(spell: Callable[[str], str], text: str) -> Markup:
    escaped = str(escape(spell(text)))
    return Markup(visible.SPELLED.sub(r"<mark>\g<0></mark>", escaped))  # noqa: S704 - just escaped


def _block(value: Any) -> Markup:
    return Markup("\n").join(_marked(visible.prose, line) for line in in_full(value))


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.filters.update(
    prose=partial(_marked, visible.prose),
    exact=partial(_marked, visible.exact),
    block=_block,
    undoing=undoing,
)
_templates.globals.update(style=Markup(_STYLE), max_reason=MAX_REASON_LENGTH)  # noqa: S704 - our own file


def page(name: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{name}.html").render(values), status, _HEADERS)
