"""The signed anchor that retention leaves where it cut a chain's start.

It is the detail of an event further down the same chain, so every export carries it.
"""

from dataclasses import dataclass

import msgspec

from tallygate.audit.chain import link
from tallygate.audit.endorsement import is_endorsed

ACTION = "audit.prune"
#: An event's members are sorted, so its action comes first.
_OPENING = f'{{"action":"{ACTION}"'.encode()


@dataclass(frozen=True)
class Cut:
    #: The last event that was removed, and its hash.
    through: int
    hash: str
    signature: str = ""

    def signed_bytes(self, tenant: str) -> bytes:
        return f"tallygate prune v1\n{tenant}\n{self.through}\n{self.hash}\n".encode()


@dataclass(frozen=True)
class _Event:
    tenant: str
    detail: Cut


class Broken(Exception):
    def __init__(self, problem: str, record: int | None = None) -> None:
        """`record` is the one at fault, if that is not the one being read."""
        super().__init__(problem)
        self.record = record


class Gap:
    """A chain that starts late. Its first record is taken on trust until the anchor is found."""

    def __init__(self, first: int, body: bytes, claimed: str, pinned_key: str | None) -> None:
        self.pruned = first - 1
        self._body = body
        self._key = pinned_key
        self._furthest = Cut(0, "")
        try:
            self.claimed = bytes.fromhex(claimed)
        except (TypeError, ValueError):
            self.claimed = b""

    def look_at(self, body: bytes) -> None:
        if self._key and body.startswith(_OPENING):
            event = msgspec.json.decode(body, type=_Event)
            cut = event.detail
            signed = is_endorsed(self._key, cut.signature, cut.signed_bytes(event.tenant))
            if signed and self._furthest.through < cut.through <= self.pruned:
                self._furthest = cut

    def close(self) -> str:
        """The hash of the last record that was pruned."""
        if self._furthest.through != self.pruned:
            raise self.unexcused()
        if link(bytes.fromhex(self._furthest.hash), self._body) != self.claimed:
            raise Broken("its content does not match its hash", self.pruned + 1)
        return self._furthest.hash

    def unexcused(self) -> Broken:
        why = "no signed anchor says that it was pruned" if self._key else "an anchor needs --public-key"
        problem = f"it is missing or out of order: record {self.pruned + 1} stands in its place, and {why}"
        return Broken(problem, self._furthest.through + 1)
