"""Shows a person how two JSON values, or two texts, differ, with nothing invisible."""

import json
import re

from tallygate.core.characters import is_invisible
from tallygate.registry.matching import Matcher

#: Tag characters mirror ASCII. People see nothing, and models read them as text.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")


def marked(old: object, new: object, *, context: int | None = None) -> list[str]:
    return marked_lines(_lines(old), _lines(new), context=context)


def marked_lines(before: list[str], after: list[str], *, context: int | None = None) -> list[str]:
    """Lines marked ' ', '+' or '-': all of them, or the changes and `context` lines around each."""
    around = len(before) + len(after) if context is None else context
    lines: list[str] = []
    for group in Matcher(before, after).get_grouped_opcodes(around):
        if lines:
            lines.append(" ...")
        for change, start, end, new_start, new_end in group:
            if change == "equal":
                lines += (f" {line}" for line in before[start:end])
            else:
                lines += (f"-{line}" for line in before[start:end])
                lines += (f"+{line}" for line in after[new_start:new_end])
    if context is None and not lines:
        lines = [f" {line}" for line in after]
    return list(map(_spelled_out, lines))


def count_invisible(value: object) -> int:
    return sum(sum(map(is_invisible, line)) for line in _lines(value) if not _is_plain(line))


def _lines(value: object) -> list[str]:
    text = json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False)
    return [] if value is None else text.split("\n")


def _is_plain(line: str) -> bool:
    return line.isascii() and line.isprintable()


def _spelled_out(line: str) -> str:
    if _is_plain(line):
        return line
    line = _TAGS.sub(lambda tags: f"<hidden text: {''.join(chr(ord(c) & 0x7F) for c in tags[0])}>", line)
    return "".join(f"<U+{ord(c):04X}>" if is_invisible(c) else c for c in line)
