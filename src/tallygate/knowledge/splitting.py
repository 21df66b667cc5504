"""Cuts a text into passages that follow each other with no gap and no overlap."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallygate.knowledge.formats.content import PAGE_BREAK

MAX_PASSAGE_CHARACTERS = 1000
#: A passage ends early at a heading or a page's end, unless it would be shorter than this.
_SHORTEST = 80
_HEADING = re.compile(r"^#{1,6} +(.{1,200})", re.MULTILINE)
_SECTION = re.compile(rf"\n(?=#{{1,6}} )|{PAGE_BREAK}")
#: Best first.
_BREAKS = (("\n\n",), (". ", ".\n", "? ", "! ", "。", "？", "！"), ("\n",), (" ", "，"))


class Piece(NamedTuple):
    start: int
    text: str
    page: int
    #: The last heading before it, which says what it is about.
    heading: str


def split(text: str) -> Iterator[Piece]:
    start, page, heading = 0, 1, ""
    while start < len(text):
        piece = text[start : _end(text, start)]
        body = piece.lstrip()
        page_of_body = page + piece.count(PAGE_BREAK, 0, len(piece) - len(body))
        yield Piece(start, piece, page_of_body, "" if _HEADING.match(body) else heading)
        heading = (_HEADING.findall(piece) or [heading])[-1]
        start, page = start + len(piece), page + piece.count(PAGE_BREAK)


def _end(text: str, start: int) -> int:
    limit = start + MAX_PASSAGE_CHARACTERS
    if section := _SECTION.search(text, start + _SHORTEST, limit):
        return section.end()
    if limit >= len(text):
        return len(text)
    for marks in _BREAKS:
        place, mark = max((text.rfind(mark, (start + limit) // 2, limit), mark) for mark in marks)
        if place >= 0:
            return place + len(mark)
    return limit
