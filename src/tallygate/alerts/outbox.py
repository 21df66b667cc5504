"""Stores alerts, once for each occasion, and who acknowledged them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from tallygate import audit
from tallygate.alerts.tables import alerts
from tallygate.config.switches import Kind
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor, Caller
from tallygate.core.errors import NotFound
from tallygate.core.ids import new_id
from tallygate.store import Prepared, Transaction

TOPIC = "alerts"

About = Mapping[Kind, str | None]

_FIND = Prepared(
    select(alerts.c.id).where(*(alerts.c[name] == bindparam(name) for name in ("tenant", "kind", "occasion")))
)


@dataclass(frozen=True)
class Alert:
    id: str
    tenant: str
    kind: str
    message: str
    time: str
    #: Such as its `key`, `run` or `tool`, each as a switch of that kind would name it.
    about: dict[str, str]
    acknowledged_at: str | None
    #: The credential's id, or the channel that the operator used.
    acknowledged_by: str | None

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Alert":
        about = jsonio.parse(row.about.encode()) if row.about else {}
        acknowledged = row.acknowledged_at and clock.iso(row.acknowledged_at), row.acknowledged_by
        return cls(row.id, row.tenant, row.kind, row.message, clock.iso(row.time), about, *acknowledged)


class _Outbox:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.messages: dict[tuple[str, str], tuple[str, About]] = {}

    def flush(self) -> None:
        tx = self.tx
        for (kind, occasion), (message, about) in self.messages.items():
            if not tx.run(_FIND, {"tenant": tx.tenant, "kind": kind, "occasion": occasion}).fetchone():
                known = jsonio.encode({sort.value: name for sort, name in about.items() if name}).decode()
                said = (new_id("alert"), tx.tenant, kind, message, tx.now, occasion)
                tx.insert(alerts, [(*said, 0, tx.now, known, True, None, None)])
                tx.changed(TOPIC)


def raise_alert(
    tx: Transaction, kind: str, message: str, *, occasion: str | None = None, about: About | None = None
) -> None:
    """A second alert of the same kind and `occasion` is dropped. The message leaves the gateway as it is."""
    tx.part(_Outbox).messages.setdefault((kind, occasion or new_id("once")), (message, about or {}))


def about_caller(caller: Caller) -> About:
    return {Kind.KEY: caller.key, Kind.RUN: caller.run, Kind.AGENT: caller.agent}


def page(
    connection: Connection,
    tenant: str | None,
    *,
    before: str | None = None,
    limit: int = 100,
    only_open: bool = False,
) -> list[Alert]:
    """Newest first. A `tenant` of None is for the operator, and gives every tenant's."""
    query = select(alerts).order_by(alerts.c.id.desc()).limit(limit)
    if tenant is not None:
        query = query.where(alerts.c.tenant == tenant)
    if before is not None:
        query = query.where(alerts.c.id < before)
    if only_open:
        query = query.where(alerts.c.acknowledged_at.is_(None))
    return [Alert.from_row(row) for row in connection.execute(query)]


def get(connection: Connection, tenant: str | None, alert_id: str) -> Alert:
    query = select(alerts).where(alerts.c.id == alert_id)
    row = connection.execute(query).first() if alert_id.isprintable() else None
    if row is None or tenant not in (None, row.tenant):
        raise NotFound("there is no such alert")
    return Alert.from_row(row)


def acknowledge(tx: Transaction, actor: Actor, alert_id: str) -> Alert:
    """The first acknowledgement is the one that is kept."""
    if get(tx.connection, tx.tenant, alert_id).acknowledged_at is None:
        change = update(alerts).where(alerts.c.id == alert_id)
        tx.connection.execute(change.values(acknowledged_at=tx.now, acknowledged_by=actor.id))
        audit.record(tx, actor, "alert.acknowledge", resource=alert_id)
    return get(tx.connection, tx.tenant, alert_id)
