"""Wraps RE2, whose time is linear whatever the pattern and the text."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Protocol

import re2  # type: ignore[import-untyped]

#: For the states of one automaton, which are built as texts need them. Past it, RE2 builds them again.
MAX_MEMORY_BYTES = 32 * 2**20

_OPTIONS = re2.Options()
_OPTIONS.max_mem = MAX_MEMORY_BYTES
_OPTIONS.log_errors = False


class Match(Protocol):
    def span(self, group: int = 0) -> tuple[int, int]: ...

    def group(self, group: int = 0) -> bytes: ...


class Pattern:
    """Compiled when it is first used, so that a command or a start does not pay for it."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def finditer(self) -> Callable[[bytes, int], Iterator[Match]]:
        """Takes the text and where to start. What lies before that still decides a word's edge."""
        return re2.compile(self.source.encode(), _OPTIONS).finditer  # type: ignore[no-any-return]

    def search(self, text: bytes, start: int = 0) -> Match | None:
        return next(self.finditer(text, start), None)


class Sieve:
    """Tells in one pass which of many patterns occur."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(patterns)

    @cached_property
    def hits(self) -> Callable[[bytes], list[int] | None]:
        """Their indexes, in any order, or None."""
        automaton = re2.Set.SearchSet(_OPTIONS)
        for pattern in self._patterns:
            automaton.Add(pattern)
        automaton.Compile()
        return automaton.Match  # type: ignore[no-any-return]


def literal(text: str) -> str:
    return str(re2.escape(text))


def beginnings(words: Iterable[str]) -> str:
    """A pattern for any start of one of the words, the whole word included."""
    return "(?:" + "|".join(sorted({literal(w[:n]) for w in words for n in range(1, len(w) + 1)})) + ")"
