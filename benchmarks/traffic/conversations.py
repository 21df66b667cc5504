"""The messages of successive chat requests on one connection."""

import itertools
import random
from collections.abc import Iterator

from benchmarks.catalog import Json
from benchmarks.mock.chat import order
from benchmarks.text import Language, passage

MESSAGE_BYTES = 500
TURNS_BEFORE_FORK = 20

# Shared by all connections and rounds, so that no two requests of a run are equal.
_numbers = itertools.count(1)


class Conversation:
    """Yields each request's number and messages, which average `size` bytes as JSON."""

    def __init__(self, size: int, language: Language, chunks: int, gap_ms: int) -> None:
        self._size = size
        self._language = language
        self._order = (chunks, gap_ms)
        self._chance = random.Random(next(_numbers))

    def always_new(self) -> Iterator[tuple[int, list[Json]]]:
        while True:
            number = next(_numbers)
            yield number, [*self._history(number, self._size), self._question(number)]

    def growing(self) -> Iterator[tuple[int, list[Json]]]:
        """Adds a turn each time.

        It forks from its opening again at intervals, or a faster gateway would get larger requests.
        """
        opening = self._history(next(_numbers), self._size - TURNS_BEFORE_FORK * MESSAGE_BYTES)
        while True:
            messages = list(opening)
            for _ in range(TURNS_BEFORE_FORK):
                number = next(_numbers)
                messages.append(self._question(number))
                yield number, messages
                messages.append(self._message("assistant", f"Answer {number}. "))

    def _history(self, number: int, size: int) -> list[Json]:
        turns = max(0, size // (2 * MESSAGE_BYTES) - 1)
        roles = ["system", *["user", "assistant"] * turns]
        return [self._message(role, f"Note {number}. ") for role in roles]

    def _question(self, number: int) -> Json:
        return self._message("user", order(number, *self._order))

    def _message(self, role: str, label: str) -> Json:
        json_overhead = 35
        text = passage(MESSAGE_BYTES - json_overhead - len(label), self._chance, self._language)
        return {"role": role, "content": label + text}
