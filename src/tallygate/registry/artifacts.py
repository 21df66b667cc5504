"""The one record, and the one lifecycle, of everything that is reviewed and pinned by digest."""

from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

import msgspec
from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, select, update

from tallygate.core import jsonio
from tallygate.core.callers import Actor
from tallygate.core.jsonio import Json
from tallygate.registry.tables import artifacts
from tallygate.store import Transaction


class Kind(StrEnum):
    MCP_SERVER = "mcp_server"
    AGENT = "agent"


class State(StrEnum):
    #: A reviewer has seen it and not yet decided. Each reviewer has at most one such version.
    SHOWN = "shown"
    #: In force. At most one version is.
    APPROVED = "approved"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Version:
    number: int
    digest: str
    content: Json
    reviewer: str
    time: int


def digest_of(content: object) -> str:
    """The same for any order of keys."""
    return sha256(jsonio.canonical(content)).hexdigest()


@dataclass(frozen=True)
class Artifact:
    tenant: str
    kind: Kind
    name: str

    def approved(self, connection: Connection) -> Version | None:
        return _find(connection, self._in(State.APPROVED))

    def shown(self, connection: Connection, reviewer: Actor) -> Version | None:
        return _find(connection, self._shown_to(reviewer))

    def show(self, tx: Transaction, reviewer: Actor, content: Json) -> None:
        self.forget_shown(tx, reviewer)
        self._add(tx, reviewer, content, State.SHOWN)

    def forget_shown(self, tx: Transaction, reviewer: Actor) -> None:
        tx.connection.execute(delete(artifacts).where(self._shown_to(reviewer)))

    def approve(self, tx: Transaction, reviewer: Actor, content: Json) -> Version:
        self._retire(tx, State.SUPERSEDED)
        return self._add(tx, reviewer, content, State.APPROVED)

    def withdraw(self, tx: Transaction) -> None:
        tx.connection.execute(delete(artifacts).where(self._in(State.SHOWN)))
        self._retire(tx, State.WITHDRAWN)

    def _retire(self, tx: Transaction, state: State) -> None:
        tx.connection.execute(update(artifacts).where(self._in(State.APPROVED)).values(state=state.value))

    def _add(self, tx: Transaction, reviewer: Actor, content: Json, state: State) -> Version:
        last = tx.connection.scalar(select(func.max(artifacts.c.version)).where(self._in(*State)))
        version = Version((last or 0) + 1, digest_of(content), content, _name(reviewer), tx.now)
        tx.connection.execute(
            insert(artifacts).values(
                tenant=self.tenant,
                kind=self.kind.value,
                name=self.name,
                version=version.number,
                digest=version.digest,
                content=jsonio.encode(content).decode(),
                state=state.value,
                reviewer=version.reviewer,
                time=version.time,
            )
        )
        return version

    def _shown_to(self, reviewer: Actor) -> ColumnElement[bool]:
        return and_(self._in(State.SHOWN), artifacts.c.reviewer == _name(reviewer))

    def _in(self, *states: State) -> ColumnElement[bool]:
        return and_(
            artifacts.c.tenant == self.tenant,
            artifacts.c.kind == self.kind.value,
            artifacts.c.name == self.name,
            artifacts.c.state.in_([state.value for state in states]),
        )


def _find(connection: Connection, which: ColumnElement[bool]) -> Version | None:
    row = connection.execute(select(artifacts).where(which)).first()
    if row is None:
        return None
    return Version(row.version, row.digest, msgspec.json.decode(row.content), row.reviewer, row.time)


def _name(reviewer: Actor) -> str:
    return "/".join(filter(None, (reviewer.type, reviewer.id, reviewer.user)))
