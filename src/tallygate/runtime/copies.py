"""Stores a run's excerpts apart from its events, where the deletion of a document or a note finds them."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy import Connection, bindparam, func, select, union_all, update

from tallygate.identity import tenants
from tallygate.knowledge.tables import documents
from tallygate.memory.tables import notes
from tallygate.runtime.events import Result
from tallygate.runtime.excerpts import Excerpt, origins_in
from tallygate.runtime.records import Row
from tallygate.store import Payloads, Prepared, Transaction
from tallygate.store.excerpts import remove
from tallygate.store.tables import excerpts

#: The origin of a proposed note: before its call has a result, and if that made none.
_UNKNOWN, _NONE = "", "none"
_AT_ONCE = 500

_c = excerpts.c
_OF_RUN = _c.holder == bindparam("run")
_KEPT = select(_c.number, _c.place, _c.payload).where(
    _OF_RUN, _c.number.between(bindparam("first"), bindparam("last")), _c.payload.is_not(None)
)
_REMOVED = select(func.count()).where(_OF_RUN, _c.payload.is_(None))
_REMOVED_NOW = Prepared(_REMOVED)
_EXISTING = union_all(
    *(select(t.c.id).where(t.c.id.in_(bindparam("ids", expanding=True))) for t in (documents, notes))
)


def keep(tx: Transaction, row: Row, found: Sequence[Excerpt], put: Callable[[bytes], str]) -> None:
    """Stores the excerpts of the event that is being added to the run."""
    stored = [(excerpt, put(excerpt.text.encode())) for excerpt in found]
    rows = [
        (row.id, row.length + 1, excerpt.place, origin, tx.tenant, payload)
        for excerpt, payload in stored
        for origin in excerpt.origins or [_UNKNOWN]
    ]
    tx.insert(excerpts, rows)
    _remove_if_gone(tx, {origin for excerpt in found for origin in excerpt.origins})


def attribute(tx: Transaction, row: Row, receipt: Result) -> None:
    """Ties a proposed note to the one that its call made. A turn's calls are made in order."""
    unknown = select(_c.number, _c.place).where(_c.holder == row.id, _c.origin == _UNKNOWN)
    if call := tx.connection.execute(unknown.order_by(_c.number.desc(), _c.place).limit(1)).first():
        made = origins_in(receipt.text)
        its_row = update(excerpts).filter_by(holder=row.id, number=call.number, place=call.place)
        tx.connection.execute(its_row.values(origin=min(made, default=_NONE)))
        _remove_if_gone(tx, made)


def read(
    connection: Connection, payloads: Payloads, row: Row, first: int, last: int
) -> dict[int, dict[int, str]]:
    """The excerpts that have not been deleted, by event number and then by place."""
    kept: defaultdict[int, dict[int, str]] = defaultdict(dict)
    rows = connection.execute(_KEPT, {"run": row.id, "first": first, "last": last}).all()
    for start in range(0, len(rows), _AT_ONCE):
        page = rows[start : start + _AT_ONCE]
        stored = payloads.get_many(connection, row.tenant, [name for _, _, name in page])
        for number, place, name in page:
            if name in stored:
                kept[number][place] = stored[name].decode()
    return kept


def removals(connection: Connection, run_id: str) -> int:
    """How many of its excerpts are deleted. While that stays the same, a copy in memory is up to date."""
    return connection.execute(_REMOVED, {"run": run_id}).scalar_one()


def removed_since(tx: Transaction, run_id: str, seen: int) -> bool:
    return bool(tx.run(_REMOVED_NOW, {"run": run_id}).fetchone()[0] != seen)


def _remove_if_gone(tx: Transaction, origins: set[str]) -> None:
    """A deletion may have come between the tool's answer and this commit."""
    if origins and (gone := origins - set(tx.connection.scalars(_EXISTING, {"ids": list(origins)}))):
        # While an area is off, a server with its name is the tenant's own, and its ids are not ours.
        settings = tenants.get(tx.connection, tx.tenant).settings
        areas = {"doc": settings.knowledge, "mem": settings.memory}
        remove(tx, [origin for origin in gone if areas[origin.partition("_")[0]] is not None])
