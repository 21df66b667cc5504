"""Reads the audit record by time and by run.

The incident may be an edited database, so a row that is not an event is passed over. The verifier names it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, select

from tallygate import audit
from tallygate.audit.tables import events
from tallygate.core import jsonio
from tallygate.core.jsonio import Json

Condition = ColumnElement[bool]

#: Replicas' clocks differ, so events are only nearly in the order of their times.
_SLACK_EVENTS = 1000
#: Small, since a search of all tenants wants few events of each.
_PAGE = 200
_ALWAYS_THERE = {"action", "actor", "seq", "time"}

_LATER = (events.c.tenant == bindparam("tenant")) & (events.c.seq > bindparam("after"))
_NEXT = select(events.c.body).where(_LATER).order_by(events.c.seq).limit(1)
_NEXT_PAGE = (
    select(events.c.seq, events.c.body, events.c.hash).where(_LATER).order_by(events.c.seq).limit(_PAGE)
)

IN_A_RUN = events.c.run.is_not(None)


def mentions(text: str, *, at_end: bool = False) -> Condition:
    """The database passes over an event many times faster than it can be decoded. `at_end` is of a string."""
    spelled = jsonio.encode(text).decode()
    return events.c.body.contains(spelled[1:] if at_end else spelled[1:-1], autoescape=True)


def of_run(connection: Connection, tenant: str, run: str) -> Iterator[Json]:
    return filter(None, (_decoded(line) for _, line in audit.lines(connection, tenant, run=run)))


def between(
    connection: Connection, tenant: str, since: str, until: str | None, *conditions: Condition
) -> Iterator[Json]:
    """The times are spelled by `clock.iso`, and so compare as text."""

    def time_after(unknown: str, seq: int) -> str:
        body = connection.scalar(_NEXT, {"tenant": tenant, "after": seq})
        return str(event["time"]) if body and (event := _decoded(body)) else unknown

    # A time that cannot be read counts as inside the window, which can only widen the search.
    places = range(0, audit.length(connection, tenant), _PAGE)
    after = (bisect_left(places, since, key=partial(time_after, since)) - 1) * _PAGE - _SLACK_EVENTS
    last = (bisect_right(places, until, key=partial(time_after, until)) if until else len(places)) * _PAGE
    query = _NEXT_PAGE.where(events.c.seq <= last + _SLACK_EVENTS, *conditions)
    while rows := connection.execute(query, {"tenant": tenant, "after": after}).all():
        for _, body, digest in rows:
            if (event := _decoded(body)) and since <= event["time"] <= (until or event["time"]):
                yield event | {"hash": digest.hex()}
        after = rows[-1].seq


def _decoded(line: str) -> Json | None:
    try:
        event = msgspec.json.decode(line, type=Json)
    except msgspec.DecodeError:
        return None
    return event if event.keys() >= _ALWAYS_THERE else None
