"""Matches the lines of two texts in linear time. Left to itself, difflib can take cubic time."""

from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

MAX_STEPS_PER_LINE = 50


class Matcher(SequenceMatcher[str]):
    """Out of steps, it matches only the ends of a stretch. That shows more as changed, and never less."""

    b2j: dict[str, list[int]]

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__(None, before, after)
        self._before, self._after = before, after
        self._steps = MAX_STEPS_PER_LINE * (len(before) + len(after))
        # A search visits each of its old lines, and each place where that line is in the new text.
        self._cost_to = [0, *accumulate(1 + len(self.b2j.get(line, ())) for line in before)]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        ahi, bhi = len(self._before) if ahi is None else ahi, len(self._after) if bhi is None else bhi
        if (cost := self._cost_to[ahi] - self._cost_to[alo]) <= self._steps:
            self._steps -= cost
            return super().find_longest_match(alo, ahi, blo, bhi)
        old, new = self._before[alo:ahi], self._after[blo:bhi]
        if size := _shared_start(old, new):
            return Match(alo, blo, size)
        size = _shared_start(old[::-1], new[::-1])
        return Match(ahi - size, bhi - size, size)


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))
