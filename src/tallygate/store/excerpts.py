"""Copies of a document's or a note's text. Each is a payload of its own, and goes when its origin does."""

from collections.abc import Sequence

from sqlalchemy import select, update

from tallygate.store.tables import excerpts, payloads
from tallygate.store.transaction import Transaction

_AT_ONCE = 500


def remove(tx: Transaction, origins: Sequence[str]) -> None:
    """Their rows stay, which tells a worker that what it has in memory is out of date."""
    for start in range(0, len(origins), _AT_ONCE):
        theirs = excerpts.c.origin.in_(origins[start : start + _AT_ONCE]) & (excerpts.c.tenant == tx.tenant)
        if found := [
            name for name in tx.connection.scalars(select(excerpts.c.payload).where(theirs)) if name
        ]:
            # A payload from this same batch is still waiting to be written.
            tx.flush()
            tx.delete(payloads, found)
            tx.connection.execute(update(excerpts).where(theirs).values(payload=None))
