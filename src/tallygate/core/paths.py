"""Dotted paths into JSON, such as `order.items.sku`. A list on the way stands for each of its items."""

from collections.abc import Iterator
from typing import Any


def values_at(value: Any, path: str) -> Iterator[Any]:
    """The values that are there and not null. An empty path is the value itself; `*` is every member."""
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif not path:
        if value is not None:
            yield value
    elif isinstance(value, dict):
        name, _, rest = (path, "", "") if path in value else path.partition(".")
        yield from values_at(list(value.values()) if name == "*" else value.get(name), rest)


def one_at(value: Any, path: str) -> Any:
    """None unless there is exactly one."""
    found = list(values_at(value, path))
    return found[0] if len(found) == 1 else None


def as_text(value: Any) -> str:
    """A scalar as JSON would spell it, without quotes, so that it compares with a setting."""
    return str(value).lower() if isinstance(value, bool) else str(value)
