"""One tenant's share of a database transaction."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from typing import Any, Protocol, TypeVar, cast

from sqlalchemy import Connection, Table

from tallygate.core import clock
from tallygate.store import sight, statements
from tallygate.store.tables import revisions

_ROWS_PER_STATEMENT = 64
_LOCK_AND_SHOW = f"{sight.SHOW}, pg_advisory_xact_lock(%s)"


class Part(Protocol):
    """State that is read once in a transaction, changed in memory by many requests, and written once."""

    def __init__(self, tx: "Transaction") -> None: ...

    def flush(self) -> None: ...


P = TypeVar("P", bound=Part)


class Transaction:
    """Holds its tenant's lock, so what it reads about that tenant stays true until it commits."""

    def __init__(self, commit: "Commit", tenant: str) -> None:
        self.tenant = tenant
        self._commit = commit
        self._parts: dict[type[Part], Part] = {}
        self._sqlite = commit.sqlite
        self._mark = "?" if self._sqlite else "%s"
        self.now = clock.now()

    @property
    def connection(self) -> Connection:
        """It shows this tenant's rows until another tenant's share of the same commit is used."""
        return self._commit.turn_to(self.tenant).connection

    @property
    def _cursor(self) -> Any:
        return self._commit.turn_to(self.tenant).cursor

    def part(self, kind: type[P]) -> P:
        part = self._parts.get(kind)
        if part is None:
            part = self._parts[kind] = kind(self)
        return cast(P, part)

    def changed(self, topic: str) -> None:
        """Tells every worker to drop what it has cached about `topic`."""
        self._commit.topics.add(topic)

    def run(self, statement: statements.Prepared, values: Mapping[str, object]) -> Any:
        """Returns the driver's cursor, which is good until the next statement."""
        return self._cursor.execute(statement.sqlite if self._sqlite else statement.postgresql, values)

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
            deleted += self._cursor.execute(
                statements.delete_rows(table, len(some), self._mark), some
            ).rowcount
        return deleted

    def upsert(self, table: Table, /, **values: object) -> None:
        _upsert(self.connection, table, values, values)

    def flush(self) -> None:
        # Flushing one part may write to another, such as the audit chain.
        while self._parts:
            self._parts.pop(next(iter(self._parts))).flush()


class Commit:
    """One database transaction, which tenants join in the order of their names."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.cursor = connection.connection.cursor()
        self.sqlite = connection.dialect.name == "sqlite"
        self.topics: set[str] = set()
        self.shares: list[Transaction] = []
        self._turn: str | None = None
        if self.sqlite:
            self.cursor.execute("BEGIN IMMEDIATE")

    def join(self, tenant: str) -> Transaction:
        if not self.sqlite:
            whose = self.connection.info[sight.SETTING] = sight.only(tenant)
            self.cursor.execute(_LOCK_AND_SHOW, (whose, lock_number(tenant)))
        self._turn = tenant
        self.shares.append(Transaction(self, tenant))
        return self.shares[-1]

    def turn_to(self, tenant: str) -> "Commit":
        """Costs a round trip only where tenants' work is interleaved."""
        if tenant != self._turn:
            sight.show(self.connection, sight.only(tenant))
            self._turn = tenant
        return self


def lock_number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


@contextmanager
def begin(connection: Connection) -> Iterator[Commit]:
    """Locks are taken in name order, and topics last, so two transactions never wait on each other."""
    with connection.begin():
        commit = Commit(connection)
        try:
            yield commit
            for tx in commit.shares:
                tx.flush()
        finally:
            # They refer back to it. Left to the cycle collector, they would add up to long pauses.
            commit.shares.clear()
        for topic in sorted(commit.topics):
            _upsert(connection, revisions, {"topic": topic, "number": 1}, {"number": revisions.c.number + 1})


def _upsert(
    connection: Connection, table: Table, values: Mapping[str, object], changes: Mapping[str, object]
) -> None:
    insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table).values(values)
    connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes))
