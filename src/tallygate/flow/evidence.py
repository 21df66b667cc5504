"""What is kept of the values that a task has met: keyed hashes, and how each was met."""

import hashlib
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from tallygate.flow.values import Shape, Value
from tallygate.store import Secrets


class Grade(IntEnum):
    """The numbers are stored. A lower one is the better account of a value's origin."""

    #: By the user or the operator.
    NAMED = 1
    #: An object that the task made.
    CREATED = 2
    #: A verified field of the one record that the user named.
    LOOKED_UP = 3
    #: Any other verified field.
    VERIFIED = 4
    #: As the target of a write.
    APPROVED = 5
    #: As something to read or link to.
    APPROVED_TO_READ = 6
    #: In untrusted text.
    SEEN = 7
    #: The task put it somewhere that it may be read back from.
    WRITTEN = 8
    #: Not a value but a whole result, which the hub has labelled.
    RELAYED = 9
    #: The id of a passage that the knowledge base gave to the task. It vouches for nothing.
    RETRIEVED = 10


#: The bits are stored.
_KINDS = {"address": 1, "account": 2, "url": 4, "path": 8, "id": 16, "name": 32}
ANY_KIND = sum(_KINDS.values())
_ACCOUNT_DIGITS = 8


class Evidence(NamedTuple):
    grade: int
    source: str
    kinds: int = ANY_KIND
    #: When it stops counting, or 0.
    until: int = 0


class Batch(NamedTuple):
    evidence: Evidence
    #: Each key, with the key of the evidence that rules it out.
    keys: Mapping[int, int]


def kinds_of(value: Value, declared: str) -> int:
    """A bare word could be an id, a name or a file, so it is all of them unless the contract says which."""
    if declared in _KINDS:
        return _KINDS[declared]
    if value.shape is not Shape.WORD:
        return _KINDS[value.shape]
    is_account = len(value.text) >= _ACCOUNT_DIGITS and value.text.isdigit()
    return _KINDS["id"] | _KINDS["name"] | _KINDS["path"] | (_KINDS["account"] if is_account else 0)


class Hasher:
    """One tenant's keyed hashes, as the 64-bit integers that both databases index best."""

    def __init__(self, secrets: Secrets, tenant: str) -> None:
        self._keyed = hashlib.blake2b(key=secrets.key(f"flow/{tenant}"), digest_size=8)

    def key(self, sort: str, text: str) -> int:
        state = self._keyed.copy()
        state.update(f"{sort}:{text}".encode(errors="surrogatepass"))
        return int.from_bytes(state.digest(), signed=True)

    def host(self, url: Value) -> int:
        return self.key("host", url.host)

    def batch(self, grade: Grade, source: str, values: Iterable[tuple[str, str]]) -> Batch:
        keys = [self.key(*value) for value in values]
        return Batch(Evidence(grade, source), dict(zip(keys, keys, strict=True)))

    def named(self, source: str, values: list[Value]) -> Batch:
        hosts = [("host", value.host) for value in values if value.shape is Shape.URL]
        return self.batch(Grade.NAMED, source, [*values, *hosts])
