"""A run as it is stored."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Row, bindparam, func, select, tuple_

from tallygate.core.callers import Actor, Caller, Scope, Strength
from tallygate.core.errors import NotFound
from tallygate.runs.tables import runs

#: Changes when a run ends.
TOPIC = "runs"

_ONE = select(runs).where(runs.c.tenant == bindparam("tenant"), runs.c.id == bindparam("id"))


class Link(Struct, frozen=True):
    """A run that delegated."""

    run: str
    agent: str | None


class Terms(Struct, frozen=True, omit_defaults=True):
    """What is fixed when a run begins. A limit that is None leaves the key's own in force."""

    user: str | None = None
    agent: str | None = None
    strength: Strength = Strength.KEY
    scopes: frozenset[Scope] | None = None
    tools: frozenset[str] | None = None
    models: frozenset[str] | None = None
    task: str | None = None
    #: From the run that began the task down to this one's parent.
    chain: tuple[Link, ...] = ()
    #: Delegations that led to it and have no run here: they came over A2A.
    hops: int = 0
    #: While tracing is on, the request that began it, for a hosted agent's work to continue.
    traceparent: str | None = None

    @property
    def depth(self) -> int:
        return len(self.chain) + self.hops


class Run(Struct, frozen=True):
    tenant: str
    id: str
    #: The key, sign-in or operator that began the task.
    owner: str
    person: str | None
    terms: Terms
    created_at: int
    #: For an inferred run this moves on with each call, and only says how long its record is kept.
    expires_at: int
    parent: str | None
    #: The owner's secret when the task began, so that rotating a leaked key also stops its run tokens.
    key_hash: bytes | None
    #: How long a token, or one renewal of it, lasts. None for a run that was inferred from traffic.
    ttl: int | None
    #: Where the owner keeps one token alive, the time at which its last renewal runs out.
    alive_until: int | None
    ended_at: int | None

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Run":
        return cls(**{**row._asdict(), "terms": msgspec.json.decode(row.terms, type=Terms)})

    @property
    def inferred(self) -> bool:
        return self.ttl is None

    @property
    def actor(self) -> Actor:
        return Actor("agent", self.owner, self.person, self.terms.agent)

    def is_over(self, now: int) -> bool:
        return self.ended_at is not None or (not self.inferred and now >= self.expires_at)

    def belongs_to(self, caller: Caller) -> bool:
        """A run token has its own run and those below it. A key that names a user has only that user's."""
        if caller.holds_run_token:
            return caller.run == self.id or any(link.run == caller.run for link in self.terms.chain)
        return self.owner == caller.credential and caller.user in (None, self.terms.user)

    def admit(self, caller: Caller) -> Caller:
        """The run's owner, acting inside it."""
        terms = self.terms
        if self.inferred and caller.user == terms.user:
            return replace(caller, run=self.id)
        return replace(
            caller,
            run=self.id,
            actor=self.actor,
            user=terms.user,
            agent=terms.agent,
            strength=terms.strength,
            depth=terms.depth,
            root=terms.chain[0].run if terms.chain else None,
            scopes=caller.scopes if terms.scopes is None else caller.scopes & terms.scopes,
            tools=caller.tools if terms.tools is None else terms.tools,
            models=caller.models if terms.models is None else terms.models,
        )


def find(connection: Connection, tenant: str, run_id: str) -> Run | None:
    if not run_id.isprintable():
        return None
    row = connection.execute(_ONE, {"tenant": tenant, "id": run_id}).first()
    return None if row is None else Run.from_row(row)


def get(connection: Connection, caller: Caller, run_id: str) -> Run:
    run = find(connection, caller.tenant, run_id)
    if run is None or not (_oversees(caller) or run.belongs_to(caller)):
        raise missing()
    return run


def page(connection: Connection, caller: Caller, *, before: str | None = None, limit: int) -> list[Run]:
    """The caller's runs, newest first. A run token gets its run's children."""
    query = select(runs).where(runs.c.tenant == caller.tenant)
    if caller.holds_run_token:
        query = query.where(runs.c.parent == caller.run)
    elif not _oversees(caller):
        query = query.where(runs.c.owner == caller.credential)
        if caller.user is not None:
            query = query.where(runs.c.person == caller.actor.user)
    if before is not None:
        last = get(connection, caller, before)
        query = query.where(tuple_(runs.c.created_at, runs.c.id) < (last.created_at, last.id))
    rows = connection.execute(query.order_by(runs.c.created_at.desc(), runs.c.id.desc()).limit(limit))
    return [Run.from_row(row) for row in rows]


def children(connection: Connection, tenant: str, parent: str) -> list[str]:
    query = select(runs.c.id).where(runs.c.tenant == tenant, runs.c.parent == parent)
    return sorted(connection.scalars(query))


def alive_until(connection: Connection, run: Run) -> int:
    """A run's tokens stop when it, or any run above it, is no longer kept alive."""
    lineage = [run.id, *(link.run for link in run.terms.chain)]
    query = select(func.min(runs.c.alive_until)).where(runs.c.tenant == run.tenant, runs.c.id.in_(lineage))
    return min(connection.scalar(query) or run.expires_at, run.expires_at)


def _oversees(caller: Caller) -> bool:
    return Scope.ADMIN in caller.scopes


def missing() -> NotFound:
    return NotFound("there is no such run", code="run_not_found")
