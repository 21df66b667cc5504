"""The stateless revision repeats parts of a request in HTTP headers, for routers to read."""

import base64
import re
from collections.abc import Iterator

from tallygate.core.jsonio import Json

_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")
_ZEROS = re.compile(r"\.0+\Z")
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def wrap(value: str) -> str:
    if value.isascii() and value.isprintable() and value == value.strip() and not value.startswith("=?"):
        return value
    return f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def unwrap(header: bytes | None) -> str | None:
    """None for a header that is absent or malformed."""
    if header is None:
        return None
    text = header.decode("latin-1").strip()
    if wrapped := _WRAPPED.fullmatch(text):
        try:
            return base64.b64decode(wrapped[1], validate=True).decode()
        except ValueError:
            return None
    return text


def agrees(header: bytes | None, value: object) -> bool:
    """A whole number may be spelled with a fraction of zeros."""
    sent, text = unwrap(header), _text(value)
    if sent and type(value) in (int, float):
        sent = _ZEROS.sub("", sent)
    return header is None if text is None else sent == text


def for_arguments(schema: object, arguments: object) -> dict[str, str]:
    texts = ((name, _text(value)) for name, value in mirrored(schema, arguments))
    return {name: wrap(text) for name, text in texts if text is not None}


def mirrored(schema: object, value: object) -> Iterator[tuple[str, object]]:
    """Each `Mcp-Param-` header that a tool's input schema declares, with its argument if given."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict):
        return
    given: Json = value if isinstance(value, dict) else {}
    for name, inner in properties.items():
        if not isinstance(inner, dict):
            continue
        token = inner.get("x-mcp-header")
        if isinstance(token, str) and _TOKEN.fullmatch(token):
            yield f"mcp-param-{token.lower()}", given.get(name)
        if "properties" in inner:
            yield from mirrored(inner, given.get(name))


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, str | int | float) else None
