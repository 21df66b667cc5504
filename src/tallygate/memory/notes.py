"""A note as it is stored: a row with no text in it, and an encrypted payload."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from tallygate.core import clock
from tallygate.core.errors import NotFound
from tallygate.core.labels import DataClass
from tallygate.flow.labels import Label
from tallygate.memory.tables import notes, terms
from tallygate.store import Payloads, Transaction, excerpts, tables


class Awaits(StrEnum):
    USER = "user"
    REVIEWER = "reviewer"


class Row(NamedTuple):
    id: str
    tenant: str
    namespace: str
    person: str | None
    digest: str
    topic: str | None
    shared: bool
    personal: bool
    tainted: bool
    awaits: str | None
    consent: str | None
    run: str | None
    payload: str
    words: int
    expires_at: int


class Content(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    topic: str | None
    purpose: str
    data_class: DataClass
    #: Of all that its run had read.
    labels: list[Label]
    user: str | None
    agent: str | None
    credential: str
    written_at: int
    #: Why it was held.
    reasons: list[str] = []

    @property
    def sources(self) -> list[str]:
        return sorted({label.source for label in self.labels})


class Note(NamedTuple):
    row: Row
    content: Content


_decode = msgspec.json.Decoder(Content).decode


def rows(
    connection: Connection, tenant: str, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Row]:
    """Those that have not expired, newest first."""
    query = select(notes).where(notes.c.tenant == tenant, notes.c.expires_at > clock.now(), *conditions)
    return [Row(*row) for row in connection.execute(query.order_by(notes.c.id.desc()).limit(limit))]


def by_id(connection: Connection, tenant: str, ids: Sequence[str]) -> list[Row]:
    """In the order of `ids`."""
    wanted, now = [name for name in ids if name.isprintable()], clock.now()
    found = {row.id: Row(*row) for row in connection.execute(select(notes).where(notes.c.id.in_(wanted)))}
    return [row for name in ids if (row := found.get(name)) and row.tenant == tenant and row.expires_at > now]


def opened(connection: Connection, payloads: Payloads, tenant: str, found: Sequence[Row]) -> list[Note]:
    contents = payloads.get_many(connection, tenant, [row.payload for row in found])
    return [Note(row, _decode(contents[row.payload])) for row in found if row.payload in contents]


def remove(tx: Transaction, *conditions: ColumnElement[bool]) -> int:
    """With their words, their content and the copies that hosted runs have."""
    found = tx.connection.execute(
        select(notes.c.id, notes.c.payload).where(notes.c.tenant == tx.tenant, *conditions)
    ).all()
    if found:
        # The content of a note from this same batch is still waiting to be written.
        tx.flush()
    tx.delete(tables.payloads, [row.payload for row in found])
    excerpts.remove(tx, [row.id for row in found])
    tx.delete(terms, [row.id for row in found])
    return tx.delete(notes, [row.id for row in found])


def missing() -> NotFound:
    return NotFound("there is no such note", code="note_not_found")
