"""Reads the audit record by time and by run."""

from bisect import bisect_left
from collections.abc import Iterator

import msgspec
from sqlalchemy import Connection

from tallygate import audit
from tallygate.core.jsonio import Json

#: Replicas' clocks differ, so events are only nearly in the order of their times.
_SLACK_EVENTS = 1000


def of_run(connection: Connection, tenant: str, run: str) -> Iterator[Json]:
    return (msgspec.json.decode(line) for _, line in audit.lines(connection, tenant, run=run))


def between(connection: Connection, tenant: str, since: str, until: str | None) -> Iterator[Json]:
    """The times are spelled by `clock.iso`, and so compare as text."""

    def time_after(seq: int) -> str:
        found = audit.export(connection, tenant, after=seq, limit=1)
        return str(msgspec.json.decode(found[0][1])["time"]) if found else since

    start = bisect_left(range(audit.length(connection, tenant)), since, key=time_after)
    late = 0
    for _, line in audit.lines(connection, tenant, after=max(start - _SLACK_EVENTS, 0)):
        event = msgspec.json.decode(line)
        if until and event["time"] > until:
            if (late := late + 1) > _SLACK_EVENTS:
                return
        elif event["time"] >= since:
            yield event
