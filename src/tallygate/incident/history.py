"""Reads the audit record by time and by run.

The incident may be an edited database, so a row that is not an event is passed over. The verifier names it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from tallygate import audit
from tallygate.audit.tables import events
from tallygate.core import jsonio
from tallygate.core.jsonio import Json

Condition = ColumnElement[bool]

#: Replicas' clocks differ, so events are only nearly in the order of their times.
_SLACK_EVENTS = 1000
_PAGE = 1000
_ALWAYS_THERE = {"action", "actor", "seq", "time"}

IN_A_RUN = events.c.run.is_not(None)


def mentions(text: str) -> Condition:
    """The database passes over an event many times faster than it can be decoded."""
    return events.c.body.contains(jsonio.encode(text).decode()[1:-1], autoescape=True)


def of_run(connection: Connection, tenant: str, run: str) -> Iterator[Json]:
    return filter(None, (_decoded(line) for _, line in audit.lines(connection, tenant, run=run)))


def between(
    connection: Connection, tenant: str, since: str, until: str | None, *conditions: Condition
) -> Iterator[Json]:
    """The times are spelled by `clock.iso`, and so compare as text."""

    def time_after(unknown: str, seq: int) -> str:
        found = audit.export(connection, tenant, after=seq, limit=1)
        return str(event["time"]) if found and (event := _decoded(found[0][1])) else unknown

    # A time that cannot be read counts as inside the window, which can only widen the search.
    places = range(audit.length(connection, tenant))
    after = bisect_left(places, since, key=partial(time_after, since)) - _SLACK_EVENTS
    last = bisect_right(places, until, key=partial(time_after, until)) if until else len(places)
    query = select(events.c.seq, events.c.body, events.c.hash).order_by(events.c.seq).limit(_PAGE)
    query = query.where(events.c.tenant == tenant, events.c.seq <= last + _SLACK_EVENTS, *conditions)
    while rows := connection.execute(query.where(events.c.seq > after)).all():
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
