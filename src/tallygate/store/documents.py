"""Small records that many requests change at once. Each is read once in a batch and written once."""

from functools import cache
from typing import ClassVar, TypeVar

import msgspec
from sqlalchemy import Column, Connection, Table, Text, bindparam, select, update

from tallygate.store.statements import Prepared
from tallygate.store.tables import metadata
from tallygate.store.transaction import Transaction

D = TypeVar("D", bound=msgspec.Struct)


def document_table(name: str) -> Table:
    return Table(
        name,
        metadata,
        Column("tenant", Text, primary_key=True),
        Column("subject", Text, primary_key=True),
        Column("totals", Text, nullable=False),
        sqlite_with_rowid=False,
    )


class Documents(dict[str, D]):
    """A `Part` with the records that a transaction has touched, by subject. A new one is all defaults."""

    table: ClassVar[Table]
    shape: type[D]

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self._stored: dict[str, str] = {}

    @classmethod
    def read(cls, connection: Connection, tenant: str, subject: str) -> str:
        query = select(cls.table.c.totals).where(cls.table.c.tenant == tenant, cls.table.c.subject == subject)
        return connection.scalar(query) or "{}"

    def opened(self, document: D) -> None:
        """Called once for each record, before it is used."""

    def __missing__(self, subject: str) -> D:
        row = self.tx.run(_statements(self.table)[0], {"name": self.tx.tenant, "who": subject}).fetchone()
        if row:
            self._stored[subject] = row[0]
        document = self[subject] = msgspec.json.decode(row[0] if row else "{}", type=self.shape)
        self.opened(document)
        return document

    def flush(self) -> None:
        tx = self.tx
        for subject, document in self.items():
            totals, stored = msgspec.json.encode(document).decode(), self._stored.get(subject)
            if stored is None and totals != "{}":
                tx.insert(self.table, [(tx.tenant, subject, totals)])
            elif stored is not None and totals != stored:
                tx.run(_statements(self.table)[1], {"name": tx.tenant, "who": subject, "totals": totals})


@cache
def _statements(table: Table) -> tuple[Prepared, Prepared]:
    one = (table.c.tenant == bindparam("name"), table.c.subject == bindparam("who"))
    write = update(table).where(*one).values(totals=bindparam("totals"))
    return Prepared(select(table.c.totals).where(*one)), Prepared(write)
