"""Finds where a conversation goes on from, by reading backwards from its end.

A *bookmark* is two hashes: of the last two messages that were read, and of their place and the first message.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tallygate.flow import conversation
from tallygate.flow.conversation import Part, Role
from tallygate.flow.evidence import Hasher

#: How far before its result a tool call is looked for, in messages.
MAX_CALL_DISTANCE = 512


class Place(NamedTuple):
    #: The first message to read.
    start: int
    #: The first message after a known one, if any is known. It is past `start` if history was rewritten.
    follows: int | None
    bookmark: tuple[int, int] | None = None


class Transcript:
    def __init__(self, hasher: Hasher, messages: list[Any]) -> None:
        self._hasher = hasher
        self._messages = messages
        self._parts: dict[int, list[Part]] = {}

    def __len__(self) -> int:
        return len(self._messages)

    def parts(self, index: int) -> list[Part]:
        if index not in self._parts:
            self._parts[index] = conversation.parts(self._messages[index])
        return self._parts[index]

    def bookmark(self, count: int) -> tuple[int, int]:
        return self._ending(count), self._hasher.key(f"place {count}", self._spelled(0))

    def place(self, bookmarks: Sequence[tuple[int, int]]) -> Place:
        endings = {ending for ending, _ in bookmarks}
        for count in range(len(self) if endings else 0, 0, -1):
            if self._ending(count) in endings:
                bookmark = self.bookmark(count)
                return Place(count, count, bookmark) if bookmark in bookmarks else Place(0, count)
        return Place(0, None)

    def call_of(self, index: int, result: Part) -> Part | None:
        for before in range(index, max(index - MAX_CALL_DISTANCE, -1), -1):
            for part in self.parts(before):
                if part.role is Role.CALL and part.call_id == result.call_id:
                    return part
        return None

    def _ending(self, count: int) -> int:
        return self._hasher.key("ending", "\0".join(map(self._spelled, range(max(count - 2, 0), count))))

    def _spelled(self, index: int) -> str:
        """Clients move cache marks and reshape content between turns, so only the words count."""
        return "\0".join(f"{part.role}:{part.call_id}:{part.text}" for part in self.parts(index))
