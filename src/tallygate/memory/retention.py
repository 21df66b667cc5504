"""Deletes notes. One that has expired is already out of every search and list."""

from sqlalchemy import delete

from tallygate.core import clock
from tallygate.memory import notes, tables
from tallygate.memory.consent import Choice
from tallygate.memory.index import Index
from tallygate.memory.tables import choices
from tallygate.store import Database, Secrets, Transaction
from tallygate.store.expiry import clear_due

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
    due = _COLUMN.expires_at <= clock.now()
    await clear_due(
        database, _COLUMN.id, due, lambda ids, tx: notes.remove(tx, _COLUMN.id.in_(ids)), _AT_ONCE
    )
