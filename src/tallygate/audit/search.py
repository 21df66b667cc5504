"""Finds events, newest first. An index would slow every call, so a search reads on for a while and stops."""

import time
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from tallygate.audit.chain import among, length
from tallygate.audit.tables import events
from tallygate.core import clock, jsonio
from tallygate.core.jsonio import Json

SEARCH_SECONDS = 0.1
_STRIDE = 10_000


@dataclass(frozen=True)
class Wanted:
    #: Anywhere in the event.
    text: str = ""
    #: The start of its action.
    action: str = ""
    outcome: str = ""
    run: str = ""
    #: The keyed hash of a user's name.
    user: str = ""
    until: int | None = None


class Found(NamedTuple):
    events: list[Json]
    #: The `before` to go on with, or None if the search reached the first event.
    following: int | None


def search(connection: Connection, tenant: str, wanted: Wanted, before: int | None, limit: int) -> Found:
    top = length(connection, tenant) if wanted.until is None else last_until(connection, tenant, wanted.until)
    top = top if before is None else min(top, before - 1)
    query = select(events.c.body).where(*_conditions(wanted)).order_by(events.c.seq.desc())
    found: list[Json] = []
    deadline = time.monotonic() + SEARCH_SECONDS
    while top > 0:
        bottom = 0 if wanted.run else max(top - _STRIDE, 0)
        stride = query.where(among(tenant, wanted.run or None, events.c.seq > bottom, events.c.seq <= top))
        found += map(msgspec.json.decode, connection.scalars(stride.limit(limit - len(found))))
        top = found[-1]["seq"] - 1 if len(found) == limit else bottom
        if len(found) == limit or time.monotonic() > deadline:
            break
    return Found(found, top + 1 if top > 0 else None)


def lately(connection: Connection, tenant: str, wanted: Wanted, depth: int) -> bool:
    """Whether one of the newest `depth` events of the wanted run fits."""
    own = events.c.tenant == tenant
    places = select(events.c.seq).where(own, events.c.run == wanted.run).order_by(events.c.seq.desc())
    newest = events.c.seq.in_(places.limit(depth).correlate(None))
    return bool(connection.scalar(select(events.c.seq).where(own, newest, *_conditions(wanted)).limit(1)))


def last_until(connection: Connection, tenant: str, moment: int) -> int:
    """The `seq` of the last event that is no later than `moment`."""
    places = range(1, length(connection, tenant) + 1)
    return bisect_right(places, clock.iso(moment), key=lambda seq: _time(connection, tenant, seq))


def _conditions(wanted: Wanted) -> list[ColumnElement[bool]]:
    """An event's members are sorted, so its action comes first."""
    body = events.c.body
    by_value = [
        (wanted.action, body.startswith(f'{{"action":"{_as_stored(wanted.action)}', autoescape=True)),
        (wanted.outcome, body.contains(f'"outcome":"{_as_stored(wanted.outcome)}"', autoescape=True)),
        (wanted.user, body.contains(f'"user":"{wanted.user}"', autoescape=True)),
        (wanted.text, body.contains(_as_stored(wanted.text), autoescape=True)),
    ]
    return [condition for value, condition in by_value if value]


def _as_stored(text: str) -> str:
    return jsonio.encode(text).decode()[1:-1]


def _time(connection: Connection, tenant: str, seq: int) -> str:
    body = connection.scalar(select(events.c.body).where(events.c.tenant == tenant, events.c.seq == seq))
    return str(msgspec.json.decode(body)["time"]) if body else ""
