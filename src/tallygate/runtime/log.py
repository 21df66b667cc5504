"""Stores a run's events as payloads, so that they are encrypted, expire and can be erased."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, select

from tallygate.core import clock
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.runtime import copies, excerpts, records
from tallygate.runtime.events import REMEMBER, Event, Result, Waiting, status_after
from tallygate.runtime.records import Row
from tallygate.runtime.tables import events
from tallygate.store import Payloads, Transaction

_AT_ONCE = 500
_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
_AFTER = (
    select(events.c.number, events.c.time, events.c.payload)
    .where(events.c.run == bindparam("run"), events.c.number.between(bindparam("first"), bindparam("last")))
    .order_by(events.c.number)
)


class Erased(NotFound):
    def __init__(self) -> None:
        super().__init__("this run's conversation is no longer kept", code="conversation_erased")


class Logged(NamedTuple):
    number: int
    time: int
    event: Event

    def shown(self) -> Json:
        members: Json = msgspec.to_builtins(self.event)
        members.pop("native", None)
        return {"id": self.number, "time": clock.iso(self.time), **members}


@dataclass(frozen=True)
class Log:
    payloads: Payloads

    def append(self, tx: Transaction, row: Row, event: Event) -> Row:
        """Stores `row` too, with the status that the event gives it."""
        days = max(row.kept_until - tx.now, 0) // clock.DAY + 1
        put = partial(self.payloads.put, tx, days=days, person=row.person)
        bare, found = excerpts.cut(event)
        tx.insert(events, [(row.id, row.length + 1, tx.now, put(msgspec.json.encode(bare)))])
        copies.keep(tx, row, found, put)
        if isinstance(event, Result) and event.tool == REMEMBER:
            copies.attribute(tx, row, event)
        if status := status_after(event):
            awaited = event.approval_id or event.operation_id if isinstance(event, Waiting) else None
            row = row._replace(status=status.value, awaited=awaited)
        return records.save(tx, row._replace(length=row.length + 1))

    def read(self, connection: Connection, row: Row, after: int = 0) -> list[Logged]:
        """Up to where `row` was read, so that the two agree."""
        found: list[Logged] = []
        for first in range(after + 1, row.length + 1, _AT_ONCE):
            last = min(first + _AT_ONCE - 1, row.length)
            page = connection.execute(_AFTER, {"run": row.id, "first": first, "last": last}).all()
            stored = self.payloads.get_many(connection, row.tenant, [payload for _, _, payload in page])
            if len(stored) <= last - first:
                raise Erased
            kept = copies.read(connection, self.payloads, row, first, last)
            for number, time, name in page:
                event = _DECODER.decode(stored[name])
                found.append(Logged(number, time, excerpts.restored(event, kept.get(number, {}))))
        return found
