"""Masks the fields of a result by their paths, in its structured content and in its text."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tallygate.core import jsonio
from tallygate.core.errors import Forbidden, Refusal
from tallygate.core.jsonio import Json
from tallygate.guard.masks import mask


def _masked(value: Any, paths: Sequence[str]) -> Any:
    if "" in paths:
        return value if value is None else mask("field")
    if isinstance(value, list):
        return [_masked(item, paths) for item in value]
    if not isinstance(value, dict):
        return value
    return {name: _masked(v, below) if (below := _below(paths, name)) else v for name, v in value.items()}


def masked(result: Json, paths: Sequence[str]) -> Json:
    """Prose may spell a field in any way, so the text beside structured content is written anew."""
    if (structured := result.get("structuredContent")) is not None:
        data = _structured(structured, paths)
        return result | {"structuredContent": data, "content": [{"type": "text", "text": _as_text(data)}]}
    name = "contents" if "contents" in result else "content"
    if not isinstance(result.get(name), list):
        raise _no_fields()
    return result | {name: [_block(block, paths) for block in result[name]]}


def _below(paths: Sequence[str], name: str) -> list[str]:
    """What is left of the paths that lead through this member. See `core.paths`."""
    steps = (name, "*")
    return [path[len(step) + 1 :] for path in paths for step in steps if f"{path}.".startswith(f"{step}.")]


def _structured(data: Any, paths: Sequence[str]) -> Any:
    # The official SDKs wrap whatever is not an object, JSON in a string included, as `result`.
    if isinstance(data, dict) and data.keys() == {"result"}:
        inner, within = data["result"], [*paths, *_below(paths, "result")]
        as_text = isinstance(inner, str) and "" not in within
        return {"result": _text(inner, within) if as_text else _masked(inner, within)}
    return _masked(data, paths)


def _block(block: Any, paths: Sequence[str]) -> Json:
    match block:
        case {"resource": resource}:
            return {**block, "resource": _block(resource, paths)}
        case {"text": str(text)}:
            return {**block, "text": _text(text, paths)}
    raise _no_fields()


def _text(text: str, paths: Sequence[str]) -> str:
    with suppress(Refusal):
        if isinstance(data := jsonio.parse(text.encode(), exact=True), dict | list):
            return _as_text(_masked(data, paths))
    raise _no_fields()


def _as_text(data: Any) -> str:
    return jsonio.encode(data).decode()


def _no_fields() -> Forbidden:
    return Forbidden("some fields of the result must be withheld, and it is not JSON", code="cannot_mask")
