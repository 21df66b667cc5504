"""The one record of everything that is reviewed and pinned by digest. `lifecycle` holds the rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, and_, delete, func, insert, select, update

from tallygate import audit
from tallygate.config.registry import Canary
from tallygate.core import jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import NotFound, quoted
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.registry.tables import artifacts, servers
from tallygate.registry.versions import (
    LIVE,
    WAITING,
    Dossier,
    Kind,
    State,
    Version,
    digest_of,
    manifest_in,
    next_date,
)
from tallygate.store import Transaction

TOPIC = "artifacts"
#: Apart, so that no tenant can make every worker load the model routes again.
ROUTES_TOPIC = "routes"

_c = artifacts.c
#: A dossier may be large, and only a reviewer needs it.
_VERSIONS = select(*(column for column in _c if column is not _c.dossier)).order_by(_c.version.desc())


@dataclass(frozen=True)
class Artifact:
    tenant: str
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.tenant}/{self.kind}/{self.name}"

    def approved(self, connection: Connection) -> Version | None:
        return self.latest(connection, State.APPROVED)

    def latest(self, connection: Connection, *states: State, **equal: object) -> Version | None:
        """The newest in any of `states`, or of all, whose columns have the values in `equal`."""
        query = _VERSIONS.where(self._in(*states)).filter_by(**equal).limit(1)
        return next(map(_version, connection.execute(query).all()), None)

    def history(
        self, connection: Connection, limit: int, before: int | None, *states: State
    ) -> list[Version]:
        """Newest first."""
        query = _VERSIONS.where(self._in(*states), *([] if before is None else [_c.version < before]))
        return list(map(_version, connection.execute(query.limit(limit))))

    def shown(self, connection: Connection, reviewer: Actor) -> Version | None:
        return self.latest(connection, State.SHOWN, reviewer=name_of(reviewer))

    def dossier(self, connection: Connection, version: Version) -> Dossier:
        stored = connection.scalar(select(_c.dossier).where(self._in(), _c.version == version.number))
        return msgspec.json.decode(stored or "{}", type=Dossier)

    def add(
        self,
        tx: Transaction,
        reviewer: Actor,
        content: Json,
        state: State,
        dossier: Dossier,
        canary: Canary | None = None,
    ) -> Version:
        last = tx.connection.scalar(select(func.max(_c.version)).where(self._in()))
        version = Version(
            (last or 0) + 1, digest_of(content), content, name_of(reviewer), tx.now, state, canary
        )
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
                dossier=jsonio.encode(dossier).decode(),
                canary=canary and canary.model_dump_json(),
                due_at=next_date(manifest_in(content), -float("inf")) if state in LIVE else None,
            )
        )
        if state in LIVE:
            self.changed(tx)
        return version

    def update(self, tx: Transaction, version: Version, **values: object) -> None:
        tx.connection.execute(
            update(artifacts).where(self._in(), _c.version == version.number).values(values)
        )

    def end(self, tx: Transaction, actor: Actor, *states: State, to: State) -> None:
        ended = update(artifacts).where(self._in(*states)).values(state=to.value, ended_by=name_of(actor))
        tx.connection.execute(ended)
        self.changed(tx)

    def forget_waiting(self, tx: Transaction, **equal: object) -> None:
        tx.connection.execute(delete(artifacts).where(self._in(*WAITING)).filter_by(**equal))

    def changed(self, tx: Transaction) -> None:
        """Has every worker load it again."""
        if self.kind is Kind.MCP_SERVER:
            its_row = and_(servers.c.tenant == self.tenant, servers.c.name == self.name)
            tx.connection.execute(update(servers).where(its_row).values(revision=new_id("rev")))
        tx.changed(ROUTES_TOPIC if self.kind is Kind.MODEL_ROUTE else TOPIC)

    def audit(
        self, tx: Transaction, actor: Actor, verb: str, version: Version | None, **detail: object
    ) -> None:
        which = {"version": version.number, "digest": version.digest} if version else {}
        audit.record(tx, actor, f"{self.kind.noun}.{verb}", resource=self.name, detail=which | detail)

    def missing(self) -> NotFound:
        return NotFound(f"there is no {self.kind.noun.replace('_', ' ')} {quoted(self.name)}")

    def _in(self, *states: State) -> ColumnElement[bool]:
        return and_(_of(self.tenant, self.kind, *states), _c.name == self.name)


def every(connection: Connection, tenant: str, kind: Kind, state: State) -> Mapping[str, Version]:
    """In name order."""
    rows = connection.execute(_VERSIONS.where(_of(tenant, kind, state))).all()
    return {row.name: _version(row) for row in sorted(rows, key=lambda row: (row.name, row.version))}


def names(connection: Connection, tenant: str, kind: Kind, *states: State) -> set[str]:
    return set(connection.scalars(select(_c.name).where(_of(tenant, kind, *states)).distinct()))


def name_of(actor: Actor) -> str:
    return "/".join(filter(None, (actor.type, actor.id, actor.user)))


def _of(tenant: str, kind: Kind, *states: State) -> ColumnElement[bool]:
    in_state = [_c.state.in_([state.value for state in states])] if states else []
    return and_(_c.tenant == tenant, _c.kind == kind.value, *in_state)


def _version(row: Row[Any]) -> Version:
    return Version(
        row.version,
        row.digest,
        msgspec.json.decode(row.content),
        row.reviewer,
        row.time,
        State(row.state),
        Canary.model_validate_json(row.canary) if row.canary else None,
        row.uses,
        row.errors,
        msgspec.json.decode(row.drift or "{}"),
        row.held,
        row.ended_by,
    )
