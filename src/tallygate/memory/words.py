"""The words that a note is found by. Chinese has no spaces, so its words are pairs of characters."""

import re
import unicodedata
from collections.abc import Iterator

_RUN = re.compile(r"([\u3040-\u9fff]+)|[^\W_\u3040-\u9fff]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ing|ed|es|(?<!s)s|e|y)$")
_COMMON = re.compile(
    "a|an|and|are|as|at|be|by|do|does|for|from|has|have|i|in|is|it|me|my|of|on|or|s|that|the|to|was|what|with"
)


def words_of(text: str, *, singly: bool = False) -> list[str]:
    """Each once, in order. `singly` adds each Chinese character, so that a query of one can be answered."""
    return list(dict.fromkeys(_words(plain(text), singly)))


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _words(text: str, singly: bool) -> Iterator[str]:
    for match in _RUN.finditer(text):
        if run := match[1]:
            yield from (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
            yield from run if singly else ()
        elif not _COMMON.fullmatch(match[0]):
            yield _ENDING.sub("", match[0])
