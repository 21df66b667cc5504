"""Finds values by their shape, in a whole text or in one that is still being written."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tallygate.scan.sieve import Pattern, Sieve

#: Where a word starts. In JSON, an escape before it would otherwise run into it.
EDGE = r"(?:\\[nrt]|\\u[0-9a-fA-F]{4}|\b|_)"
#: An escape at the end of a text, which may yet be such an edge.
OPEN_ESCAPE = r"\\(?:[nrt]|u[0-9a-fA-F]{0,4})?"


class Spot(NamedTuple):
    start: int
    end: int
    kind: str
    #: Where the text that gave it away begins, such as the name before a password.
    lead: int


class Shape(NamedTuple):
    kind: str
    #: Its first group is the value.
    pattern: str
    #: Matches every start of a match, and every match that more text could change.
    unfinished: str
    confirm: Callable[[bytes], bool] | None = None


class Shapes:
    def __init__(self, *shapes: Shape) -> None:
        self._shapes = [(shape, Pattern(shape.pattern)) for shape in shapes]
        self._sieve = Sieve(shape.pattern for shape in shapes)
        #: Occurs in every text in which `find` finds something.
        self.any_pattern = "|".join(f"(?:{shape.pattern})" for shape in shapes)
        endings = dict.fromkeys([OPEN_ESCAPE, *(shape.unfinished for shape in shapes)])
        self._unfinished = Pattern(f"(?:{'|'.join(endings)})$")

    def find(self, text: bytes, start: int = 0) -> Iterator[Spot]:
        """In no order. Findings of different kinds may overlap."""
        for index in self._sieve.hits(text) or ():
            shape, pattern = self._shapes[index]
            for match in pattern.finditer(text, start):
                if shape.confirm is None or shape.confirm(match.group(1)):
                    yield Spot(*match.span(1), shape.kind, match.span()[0])

    def unfinished(self, text: bytes, start: int = 0) -> int:
        """Where the end of the text begins that could be, or become, part of a finding."""
        match = self._unfinished.search(text, start)
        return match.span()[0] if match else len(text)
