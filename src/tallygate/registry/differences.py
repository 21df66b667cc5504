"""Shows a person how two JSON values, or two texts, differ, with nothing invisible."""

import difflib
import json
import re

from tallygate.core.characters import is_invisible

#: Tag characters mirror ASCII. People see nothing, and models read them as text.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")


def marked(old: object, new: object, *, context: int | None = None) -> list[str]:
    return marked_lines(_lines(old), _lines(new), context=context)


def marked_lines(before: list[str], after: list[str], *, context: int | None = None) -> list[str]:
    """Lines marked ' ', '+' or '-': all of them, or the changes and `context` lines around each."""
    # The first two lines of a unified diff are its headings, and the third says where its first part begins.
    if context is None:
        lines = list(difflib.unified_diff(before, after, n=len(before) + len(after)))[3:]
        return [_spelled_out(line) for line in lines or (f" {line}" for line in after)]
    lines = list(difflib.unified_diff(before, after, n=context))[3:]
    return [" ..." if line.startswith("@@") else _spelled_out(line) for line in lines]


def count_invisible(value: object) -> int:
    return sum(map(is_invisible, "".join(_lines(value))))


def _lines(value: object) -> list[str]:
    text = json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False)
    return [] if value is None else text.split("\n")


def _spelled_out(line: str) -> str:
    line = _TAGS.sub(lambda tags: f"<hidden text: {''.join(chr(ord(c) & 0x7F) for c in tags[0])}>", line)
    return "".join(f"<U+{ord(c):04X}>" if is_invisible(c) else c for c in line)
