"""One tenant's share of a database transaction."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from typing import Any, Protocol, TypeVar, cast

from sqlalchemy import Connection, Table

from tallygate.core import clock
from tallygate.store import statements
from tallygate.store.tables import revisions

_ROWS_PER_STATEMENT = 64


class Part(Protocol):
    """State that is read once in a transaction, changed in memory by many requests, and written once."""

    def __init__(self, tx: "Transaction") -> None: ...

    def flush(self) -> None: ...


P = TypeVar("P", bound=Part)


class Transaction:
    """Holds its tenant's lock, so what it reads about that tenant stays true until it commits."""

    def __init__(self, connection: Connection, cursor: Any, tenant: str, topics: set[str]) -> None:
        self.connection = connection
        self.tenant = tenant
        self._cursor = cursor
        self._topics = topics
        self._parts: dict[type[Part], Part] = {}
        self._sqlite = connection.dialect.name == "sqlite"
        self._mark = "?" if self._sqlite else "%s"
        if not self._sqlite:
            lock = int.from_bytes(hashlib.blake2b(tenant.encode(), digest_size=8).digest(), signed=True)
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", (lock,))
        self.now = clock.now()

    def part(self, kind: type[P]) -> P:
        part = self._parts.get(kind)
        if part is None:
            part = self._parts[kind] = kind(self)
        return cast(P, part)

    def changed(self, topic: str) -> None:
        """Tells every worker to drop what it has cached about `topic`."""
        self._topics.add(topic)

    def run(self, statement: statements.Prepared, values: Mapping[str, object]) -> Any:
        """Returns the driver's cursor, which is good until the next statement."""
        self._cursor.execute(statement.sqlite if self._sqlite else statement.postgresql, values)
        return self._cursor

    def insert(self, table: Table, rows: Sequence[tuple[object, ...]]) -> None:
        """Each row has a value for every column, in the table's order."""
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            some = rows[start : start + _ROWS_PER_STATEMENT]
            sql = statements.insert_rows(table, len(some), self._mark)
            self._cursor.execute(sql, list(chain.from_iterable(some)))

    def delete(self, table: Table, ids: Sequence[str]) -> int:
        """Deletes rows by `id`, and returns how many there were."""
        deleted = 0
        for start in range(0, len(ids), _ROWS_PER_STATEMENT):
            some = ids[start : start + _ROWS_PER_STATEMENT]
            self._cursor.execute(statements.delete_rows(table, len(some), self._mark), some)
            deleted += self._cursor.rowcount
        return deleted

    def upsert(self, table: Table, /, **values: object) -> None:
        _upsert(self.connection, table, values, values)

    def flush(self) -> None:
        # Flushing one part may write to another, such as the audit chain.
        while self._parts:
            self._parts.pop(next(iter(self._parts))).flush()


@contextmanager
def begin(connection: Connection, tenants: Sequence[str]) -> Iterator[dict[str, Transaction]]:
    """Locks are taken in name order, and topics last, so two transactions never wait on each other."""
    topics: set[str] = set()
    with connection.begin():
        cursor = connection.connection.cursor()
        if connection.dialect.name == "sqlite":
            cursor.execute("BEGIN IMMEDIATE")
        transactions = {name: Transaction(connection, cursor, name, topics) for name in sorted(tenants)}
        yield transactions
        for tx in transactions.values():
            tx.flush()
        for topic in sorted(topics):
            _upsert(connection, revisions, {"topic": topic, "number": 1}, {"number": revisions.c.number + 1})


def _upsert(
    connection: Connection, table: Table, values: Mapping[str, object], changes: Mapping[str, object]
) -> None:
    insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table).values(values)
    connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes))
