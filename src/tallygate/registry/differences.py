"""Shows a person how two JSON values, or two texts, differ, with nothing invisible."""

import json
import re
from collections import Counter

from tallygate.core.characters import is_invisible
from tallygate.registry.layout import lines_of
from tallygate.registry.matching import Matcher

#: Tag characters mirror ASCII. People see nothing, and models read them as text.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")


def marked(old: object, new: object, *, context: int | None = None) -> list[str]:
    return marked_lines(lines_of(old), lines_of(new), context=context)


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
    text = json.dumps(value, ensure_ascii=False)
    return 0 if _is_plain(text) else sum(times for c, times in Counter(text).items() if is_invisible(c))


def _is_plain(line: str) -> bool:
    return line.isascii() and line.isprintable()


def _spelled_out(line: str) -> str:
    if _is_plain(line):
        return line
    line = _TAGS.sub(lambda tags: f"<hidden text: {''.join(chr(ord(c) & 0x7F) for c in tags[0])}>", line)
    return line.translate({ord(c): f"<U+{ord(c):04X}>" for c in set(line) if is_invisible(c)})
