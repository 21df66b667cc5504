"""Lays a JSON value out in lines, which take memory in proportion to its size.

Indented in full, two bytes at the bottom of a deep list would make a line of four hundred.
"""

from collections.abc import Collection, Iterable
from json import JSONEncoder
from typing import Any

from tallygate.core import jsonio

MAX_LEVELS = 20
#: Real definitions have about twice as many for each member.
MIN_BYTES_PER_MEMBER = 8
#: However small they are.
FREE_MEMBERS = 200

_in_one_line = JSONEncoder(sort_keys=True, ensure_ascii=False).encode


def lines_of(value: object) -> list[str]:
    """Nothing is left out: what is too deep or too dense shares a line."""
    lines: list[str] = []

    def add(item: Any, levels: int, indent: str, name: str, comma: str) -> None:
        if not (levels and (count := len(_members(item)))):
            lines.append(f"{indent}{name}{_in_one_line(item)}{comma}")
            return
        opening, closing = "{}" if isinstance(item, dict) else "[]"
        lines.append(f"{indent}{name}{opening}")
        for number, (label, member) in enumerate(_labelled(item), 1):
            add(member, levels - 1, f"{indent}  ", label, "," * (number < count))
        lines.append(f"{indent}{closing}{comma}")

    if value is not None:
        add(value, _levels(value), "", "", "")
    return lines


def _levels(value: object) -> int:
    room = max(FREE_MEMBERS, len(jsonio.encode(value)) // MIN_BYTES_PER_MEMBER)
    level = [value]
    for depth in range(MAX_LEVELS):
        level = [member for item in level for member in _members(item)]
        room -= len(level)
        if room < 0 or not level:
            return depth
    return MAX_LEVELS


def _members(item: object) -> Collection[Any]:
    return item.values() if isinstance(item, dict) else item if isinstance(item, list | tuple) else ()


def _labelled(item: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(item, dict):
        return ((f"{_in_one_line(name)}: ", item[name]) for name in sorted(item))
    return (("", member) for member in item)
