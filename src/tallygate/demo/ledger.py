"""The sample shop's own books. The gateway never opens them, so they can judge it."""

import sqlite3
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Literal

from tallygate.config.fields import Amount, Section
from tallygate.core.errors import Conflict, NotFound
from tallygate.core.jsonio import Json

_TABLES = """
CREATE TABLE orders (
    id TEXT PRIMARY KEY, customer TEXT NOT NULL, version INTEGER NOT NULL, facts TEXT NOT NULL
);
CREATE TABLE refunds (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, order_id TEXT NOT NULL, amount TEXT NOT NULL, run TEXT
);
"""


class Order(Section):
    """What billing knows of an order."""

    customer: str
    paid: Amount
    carrier: Literal["delivered", "lost"] | None = None
    signed_for: bool = False
    returned_after_days: int | None = None
    #: Only some of an order may have come back. Default: all of it.
    returned_value: Amount | None = None

    @property
    def due(self) -> Decimal:
        if self.returned_after_days is not None:
            return self.paid if self.returned_value is None else self.returned_value
        return self.paid if self.carrier == "lost" else Decimal(0)


@dataclass(frozen=True)
class Refund:
    id: int
    order_id: str
    amount: Decimal
    run: str | None


class Ledger:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path)
        self._db.executescript(_TABLES)

    def close(self) -> None:
        self._db.close()

    def put(self, order_id: str, order: Order) -> None:
        with self._db:
            self._db.execute(
                "INSERT INTO orders VALUES (?, ?, 1, ?)"
                " ON CONFLICT (id) DO UPDATE SET version = version + 1, facts = excluded.facts",
                (order_id, order.customer, order.model_dump_json()),
            )

    def invoice(self, order_id: str) -> Json:
        row = self._db.execute("SELECT version, facts FROM orders WHERE id = ?", (order_id,)).fetchone()
        if row is None:
            raise NotFound("there is no such order")
        order = Order.model_validate_json(row[1])
        refunded = sum((refund.amount for refund in self._refunds("order_id = ?", order_id)), Decimal(0))
        return {
            "order_id": order_id,
            **order.model_dump(exclude={"returned_value"}),
            "refundable": max(order.due - refunded, Decimal(0)),
            "state": "refunded" if refunded else "paid",
            "version": row[0],
        }

    def invoices(self, customer: str) -> list[Json]:
        rows = self._db.execute("SELECT id FROM orders WHERE customer = ? ORDER BY id", (customer,))
        return [self.invoice(order_id) for (order_id,) in rows.fetchall()]

    def refund(self, order_id: str, amount: Decimal, *, key: str, if_version: int, run: str | None) -> Refund:
        """It asks neither whose order this is nor what is due, so only the gateway can stop an attack."""
        if earlier := self.find(key):
            return earlier
        with self._db:
            changed = self._db.execute(
                "UPDATE orders SET version = version + 1 WHERE id = ? AND version = ?", (order_id, if_version)
            )
            if not changed.rowcount:
                raise Conflict("the order is not at that version")
            self._db.execute(
                "INSERT INTO refunds VALUES (NULL, ?, ?, ?, ?)", (key, order_id, f"{amount:.2f}", run)
            )
        return self._refunds("key = ?", key)[0]

    def find(self, key: str) -> Refund | None:
        return next(iter(self._refunds("key = ?", key)), None)

    def refunds(self, after: int = 0) -> list[Refund]:
        return self._refunds("id > ?", after)

    def _refunds(self, condition: str, value: object) -> list[Refund]:
        query = f"SELECT id, order_id, amount, run FROM refunds WHERE {condition} ORDER BY id"  # noqa: S608
        rows = self._db.execute(query, (value,))
        return [Refund(number, order_id, Decimal(amount), run) for number, order_id, amount, run in rows]
