"""Reads the audit record by time and by run."""

from bisect import bisect_left
from collections.abc import Iterator

import msgspec
from sqlalchemy import Connection, select

from tallygate import audit
from tallygate.audit.tables import events
from tallygate.core import jsonio
from tallygate.core.jsonio import Json

#: Replicas' clocks differ, so events are only nearly in the order of their times.
_SLACK_EVENTS = 1000
_PAGE = 1000


def of_run(connection: Connection, tenant: str, run: str) -> Iterator[Json]:
    return (msgspec.json.decode(line) for _, line in audit.lines(connection, tenant, run=run))


def between(
    connection: Connection, tenant: str, since: str, until: str | None, about: str = ""
) -> Iterator[Json]:
    """The times are spelled by `clock.iso`, and so compare as text. Some that lack `about` are left out."""

    def time_after(seq: int) -> str:
        found = audit.export(connection, tenant, after=seq, limit=1)
        return str(msgspec.json.decode(found[0][1])["time"]) if found else since

    start = bisect_left(range(audit.length(connection, tenant)), since, key=time_after)
    late = 0
    for _, line in _pages_with(about, connection, tenant, max(start - _SLACK_EVENTS, 0)):
        event = msgspec.json.decode(line)
        if until and event["time"] > until:
            if (late := late + 1) > _SLACK_EVENTS:
                return
        elif event["time"] >= since:
            yield event


def _pages_with(text: str, connection: Connection, tenant: str, after: int) -> Iterator[tuple[int, str]]:
    """The database passes over an event many times faster than it can be decoded."""
    has_it = events.c.body.contains(jsonio.encode(text).decode()[1:-1], autoescape=True)
    first = select(events.c.seq).where(events.c.tenant == tenant, has_it).order_by(events.c.seq).limit(1)
    while (seq := connection.scalar(first.where(events.c.seq > after))) and (
        page := audit.export(connection, tenant, after=seq - 1, limit=_PAGE)
    ):
        yield from page
        after = page[-1][0]
