"""Deletes notes. One that has expired is already out of every search and list."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection, delete, select

from tallygate.core import clock
from tallygate.memory import notes, tables
from tallygate.memory.consent import Choice
from tallygate.memory.index import Index
from tallygate.memory.tables import choices
from tallygate.store import Database, Secrets, Transaction

SWEEP_SECONDS = 60
_AT_ONCE = 200

_COLUMN = tables.notes.c


def erase_person(tx: Transaction, person: str) -> int:
    """A refusal stays, since without it the tenant's standing consent would apply again."""
    granted = (choices.c.person == person, choices.c.choice == Choice.EVERYTHING.value)
    tx.connection.execute(delete(choices).where(choices.c.tenant == tx.tenant, *granted))
    return notes.remove(tx, _COLUMN.person == person)


def erase_source(tx: Transaction, secrets: Secrets, source: str) -> int:
    return notes.remove(tx, Index(secrets).from_source(tx.tenant, source))


def erase_run(tx: Transaction, run: str) -> int:
    return notes.remove(tx, _COLUMN.run == run)


async def sweep(database: Database) -> None:
    while due := await database.read(_some_due):
        for tenant, ids in due.items():
            await database.write(tenant, partial(_remove, ids))


def _some_due(connection: Connection) -> dict[str, list[str]]:
    due: dict[str, list[str]] = {}
    query = select(_COLUMN.tenant, _COLUMN.id).where(_COLUMN.expires_at <= clock.now()).limit(_AT_ONCE)
    for tenant, name in connection.execute(query):
        due.setdefault(tenant, []).append(name)
    return due


def _remove(ids: Sequence[str], tx: Transaction) -> None:
    notes.remove(tx, _COLUMN.id.in_(ids))
