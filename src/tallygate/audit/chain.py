"""Writes events to a tenant's chain and reads them back."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from sqlalchemy import ColumnElement, Connection, and_, bindparam, insert, select, update

from tallygate.audit.tables import events, heads
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor
from tallygate.store import Prepared, Transaction

GENESIS = bytes(32)

_OF_TENANT = heads.c.tenant == bindparam("name")
_READ_HEAD = Prepared(select(heads.c.seq, heads.c.hash).where(_OF_TENANT))
_MOVE_HEAD = Prepared(update(heads).where(_OF_TENANT).values(seq=bindparam("seq"), hash=bindparam("hash")))


def link(previous: bytes, body: bytes) -> bytes:
    return sha256(previous + body).digest()


class _Chain:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.seq, self.hash = tx.run(_READ_HEAD, {"name": tx.tenant}).fetchone()
        self.rows: list[tuple[object, ...]] = []

    def flush(self) -> None:
        self.tx.insert(events, self.rows)
        self.tx.run(_MOVE_HEAD, {"name": self.tx.tenant, "seq": self.seq, "hash": self.hash})


def open_chain(tx: Transaction) -> None:
    """Called when a tenant is made, so that its first writers have a head to agree on."""
    tx.connection.execute(insert(heads).values(tenant=tx.tenant, seq=0, hash=GENESIS))


def record(
    tx: Transaction,
    actor: Actor,
    action: str,
    outcome: str = "ok",
    *,
    resource: str | None = None,
    run: str | None = None,
    reasons: Sequence[str] = (),
    detail: Mapping[str, object] | None = None,
) -> None:
    """Adds an event, which commits or fails together with the rest of `tx`.

    Nothing can be taken out again. Pass names that the gateway knows, and fingerprints of anything that
    came from a caller. `detail` holds no floats, since other programs spell them differently.
    """
    chain = tx.part(_Chain)
    chain.seq += 1
    event = {
        "action": action,
        "actor": actor,
        "outcome": outcome,
        "seq": chain.seq,
        "tenant": tx.tenant,
        "time": clock.iso(tx.now),
    }
    if resource:
        event["resource"] = resource
    if run:
        event["run"] = run
    if reasons:
        event["reasons"] = reasons
    if detail:
        event["detail"] = detail
    body = jsonio.canonical(event)
    chain.hash = link(chain.hash, body)
    chain.rows.append((tx.tenant, chain.seq, run, body.decode(), chain.hash))


def length(connection: Connection, tenant: str) -> int:
    return connection.scalar(select(heads.c.seq).where(heads.c.tenant == tenant)) or 0


def among(tenant: str, run: str | None, *places: ColumnElement[bool]) -> ColumnElement[bool]:
    """Asked for a run's rows directly, SQLite reads the whole chain and leaves the index unused."""
    own = events.c.tenant == tenant
    if run is None:
        return and_(own, *places)
    return own & events.c.seq.in_(
        select(events.c.seq).where(own, events.c.run == run, *places).correlate(None)
    )


def export(
    connection: Connection, tenant: str, *, after: int = 0, limit: int = 5000, run: str | None = None
) -> list[tuple[int, str]]:
    """One page of (seq, line). A line is the stored event with its hash added as the last member."""
    query = select(events.c.seq, events.c.body, events.c.hash).where(among(tenant, run, events.c.seq > after))
    rows = connection.execute(query.order_by(events.c.seq).limit(limit))
    return [(seq, f'{body[:-1]},"hash":"{digest.hex()}"}}') for seq, body, digest in rows]


def lines(
    connection: Connection, tenant: str, *, after: int = 0, run: str | None = None
) -> Iterator[tuple[int, str]]:
    """Every page of `export`."""
    while page := export(connection, tenant, after=after, run=run):
        yield from page
        after = page[-1][0]
