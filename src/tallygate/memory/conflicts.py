"""How a candidate stands to the notes already in its namespace."""

from sqlalchemy import Connection, func, select

from tallygate.config.memory import Memory
from tallygate.core.errors import Conflict
from tallygate.memory import notes, tables
from tallygate.memory.candidates import Candidate
from tallygate.memory.index import Index
from tallygate.memory.notes import Row
from tallygate.store import Transaction

#: A note with this share of another's words is about the same thing.
ALIKE = 0.7
_CLOSEST = 5
#: In one namespace, so that no agent can bury a reviewer.
MAX_HELD = 100

_COLUMN = tables.notes.c


def duplicate(connection: Connection, candidate: Candidate) -> Row | None:
    """Each user's words in a shared namespace stay their own, to be erased with them."""
    found = notes.rows(connection, candidate.caller.tenant, _COLUMN.digest == candidate.digest)
    return next((row for row in found if row.person == candidate.caller.actor.user), None)


def contests(connection: Connection, index: Index, candidate: Candidate, *, tainted: bool) -> bool:
    """Whether it would replace another user's note, or rival one that is more trusted than itself."""
    tenant, namespace, words = candidate.caller.tenant, candidate.namespace.key, candidate.words
    same_topic = _on_topic(connection, tenant, candidate.topic_digest)
    if any(row.person != candidate.caller.actor.user or (tainted and not row.tainted) for row in same_topic):
        return True
    if not tainted:
        return False
    closest = notes.by_id(connection, tenant, index.search(connection, namespace, words, _CLOSEST))
    trusted = [row for row in closest if not row.tainted]
    common = index.overlaps(connection, namespace, words, [row.id for row in trusted]) if trusted else {}
    return any(common[row.id] >= ALIKE * max(row.words, len(words)) for row in trusted)


def replace_topic(tx: Transaction, row: Row) -> list[str]:
    """Deletes the committed note that `row` takes the place of."""
    replaced = [old.id for old in _on_topic(tx.connection, tx.tenant, row.topic) if old.id != row.id]
    if replaced:
        notes.remove(tx, _COLUMN.id.in_(replaced))
    return replaced


def no_room(tx: Transaction, rules: Memory, row: Row) -> Conflict | None:
    """A note that takes another's place needs none."""
    if row.awaits:
        full = _count(tx, row.namespace, held=True) >= MAX_HELD
        return Conflict(f"{MAX_HELD} notes already wait for a person", code="too_many_held") if full else None
    full = _count(tx, row.namespace, held=False) >= rules.max_notes
    if full and not _on_topic(tx.connection, tx.tenant, row.topic):
        message = f"this memory is full, with {rules.max_notes:,} notes"
        return Conflict(message, code="memory_full", hint="forget some, or raise memory.max_notes")
    return None


def _count(tx: Transaction, namespace: str, *, held: bool) -> int:
    waiting = _COLUMN.awaits.is_not(None) if held else _COLUMN.awaits.is_(None)
    query = select(func.count()).where(
        _COLUMN.tenant == tx.tenant, _COLUMN.namespace == namespace, waiting, _COLUMN.expires_at > tx.now
    )
    return tx.connection.scalar(query) or 0


def _on_topic(connection: Connection, tenant: str, topic: str | None) -> list[Row]:
    return notes.rows(connection, tenant, _COLUMN.topic == topic, _COLUMN.awaits.is_(None)) if topic else []
