"""Stores alerts, once for each occasion."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from tallygate.alerts.tables import alerts
from tallygate.core import clock
from tallygate.core.ids import new_id
from tallygate.store import Prepared, Transaction

TOPIC = "alerts"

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

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Alert":
        return cls(row.id, row.tenant, row.kind, row.message, clock.iso(row.time))


class _Outbox:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.messages: dict[tuple[str, str], str] = {}

    def flush(self) -> None:
        tx = self.tx
        for (kind, occasion), message in self.messages.items():
            if not tx.run(_FIND, {"tenant": tx.tenant, "kind": kind, "occasion": occasion}).fetchone():
                tx.insert(alerts, [(new_id("alert"), tx.tenant, kind, message, tx.now, occasion, 0, tx.now)])
                tx.changed(TOPIC)


def raise_alert(tx: Transaction, kind: str, message: str, *, occasion: str | None = None) -> None:
    """A second alert of the same kind and `occasion` is dropped. The message leaves the gateway as it is."""
    tx.part(_Outbox).messages.setdefault((kind, occasion or new_id("once")), message)


def page(
    connection: Connection, tenant: str | None, *, before: str | None = None, limit: int = 100
) -> list[Alert]:
    """Newest first. A `tenant` of None is for the operator, and gives every tenant's."""
    query = select(alerts).order_by(alerts.c.id.desc()).limit(limit)
    if tenant is not None:
        query = query.where(alerts.c.tenant == tenant)
    if before is not None:
        query = query.where(alerts.c.id < before)
    return [Alert.from_row(row) for row in connection.execute(query)]
