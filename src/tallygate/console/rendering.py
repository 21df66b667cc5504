"""The template environment. Jinja escapes every value, and the filters also show what a value hides."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tallygate.approvals import visible
from tallygate.approvals.package import in_full
from tallygate.console import assets
from tallygate.console.language import LANGUAGES
from tallygate.core import clock, money
from tallygate.registry.differences import marked_lines

#: In escaped text: how `approvals.visible` spells a hidden character, and how a diff does.
_SPELLED = re.compile(rf"{visible.SPELLED.pattern}|&lt;(?:U\+[0-9A-F]{{4,6}}|hidden text: .{{0,2000}}?)&gt;")


def _marked(spell: Callable[[str], str], value: object) -> Markup:
    escaped = str(escape(spell("" if value is None else str(value))))
    return Markup(_SPELLED.sub(r"<mark>\g<0></mark>", escaped))  # noqa: S704 - just escaped


def _block(value: Any) -> Markup:
    return Markup("\n").join(_marked(visible.prose, line) for line in in_full(value))


def _amount(value: int | str | Decimal) -> str:
    """Of nano-units, or of a decimal. What a single call costs takes more than two places to see."""
    amount = Decimal(money.to_text(value) if isinstance(value, int) else value)
    return f"{amount:,.{4 if 0 < amount < 1 and amount != round(amount, 2) else 2}f}"


def _changes(before: str | None, after: str | None) -> list[str]:
    return marked_lines(*([] if text is None else text.split("\n") for text in (before, after)))


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    prose=partial(_marked, visible.prose),
    exact=partial(_marked, visible.exact),
    block=_block,
    amount=_amount,
    tick=lambda nano: f"{Decimal(money.to_text(nano)):,f}",
    number="{:,}".format,
    iso=lambda moment: clock.iso(moment) if isinstance(moment, int) else moment,
)
templates.tests["holds"] = operator.contains
templates.globals.update(asset=assets.url, languages=LANGUAGES, changes=_changes)
