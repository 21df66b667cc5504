"""Takes a user's name off their usage rows.

An index on users would slow every call, so the rows are searched for without the tenant's lock.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, select, update

from tallygate import audit
from tallygate.budget import totals
from tallygate.budget.tables import usage
from tallygate.core.callers import Actor
from tallygate.store import Transaction

#: Rows that are changed in one transaction, which keeps calls waiting.
BATCH = 2000


class Unnaming:
    """While `find_batch`, `drop_batch`. Then `finish`, in the transaction that records the erasure."""

    def __init__(self, tenant: str, user: str) -> None:
        self._tenant, self._user = tenant, user
        self._theirs = (usage.c.tenant == tenant) & (usage.c.user == user)
        self._found: Sequence[str] = ()
        #: Up to this id, the name is on no row but those found.
        self._searched = ""
        self._count = 0

    def find_batch(self, connection: Connection) -> bool:
        """Whether it is full. It reads only folded rows, since some later ones may be still to come."""
        folded = totals.last_folded(connection, self._tenant)
        ids = select(usage.c.id).where(self._theirs, usage.c.id > self._searched, usage.c.id <= folded)
        self._found = connection.scalars(ids.order_by(usage.c.id).limit(BATCH)).all()
        full = len(self._found) == BATCH
        self._searched = self._found[-1] if full else folded
        return full

    def drop_batch(self, tx: Transaction, actor: Actor, person: str) -> None:
        rows = self._drop(tx, usage.c.id.in_(self._found))
        audit.record(tx, actor, "usage.unname", detail={"user": person, "rows": rows})

    def finish(self, tx: Transaction) -> int:
        """How many rows lost the name in all."""
        self._drop(tx, usage.c.id.in_(self._found))
        self._drop(tx, usage.c.id > self._searched)
        totals.erase(tx, self._user)
        return self._count

    def _drop(self, tx: Transaction, among: ColumnElement[bool]) -> int:
        rows = tx.connection.execute(update(usage).where(self._theirs, among).values(user=None)).rowcount
        self._count += rows
        return rows
