"""Decisions that were made: audit events, each with the query that its payload holds."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from tallygate import audit
from tallygate.audit.tables import events
from tallygate.core import clock
from tallygate.core.errors import NotFound, quoted
from tallygate.core.jsonio import Json
from tallygate.policy import recording
from tallygate.policy.query import Query
from tallygate.store import Payloads

DEFAULT_CALLS = 1000
MAX_CALLS = 100_000
TOOL_CALL = "tool.call"

_PAGE = 200


class Decided(NamedTuple):
    event: Json
    #: None once its payload has expired or been erased.
    query: Query | None

    @property
    def id(self) -> str:
        return f"{self.event['tenant']}/{self.event['seq']}"

    @property
    def detail(self) -> Json:
        detail: Json = self.event.get("detail", {})
        return detail

    @property
    def time(self) -> int:
        return clock.from_datetime(datetime.fromisoformat(self.event["time"]))


class Past:
    def __init__(self, connection: Connection, payloads: Payloads, tenant: str) -> None:
        self.connection = connection
        self.tenant = tenant
        self._payloads = payloads

    def event(self, seq: int) -> Decided:
        page = audit.export(self.connection, self.tenant, after=seq - 1, limit=1)
        if not page or page[0][0] != seq:
            raise NotFound(f"there is no event {quoted(seq)}")
        return next(self.with_queries([msgspec.json.decode(page[0][1])]))

    def calls(self, limit: int) -> Iterator[Decided]:
        """The latest tool calls that the policy was asked about, newest first."""
        query = select(events.c.seq, events.c.body).where(
            events.c.tenant == self.tenant,
            events.c.body.startswith(f'{{"action":"{TOOL_CALL}"'),
            events.c.body.contains('"payload":'),
        )
        page = query = query.order_by(events.c.seq.desc())
        while limit and (rows := self.connection.execute(page.limit(min(limit, _PAGE))).all()):
            yield from self.with_queries([msgspec.json.decode(row.body) for row in rows])
            limit, page = limit - len(rows), query.where(events.c.seq < rows[-1].seq)

    def with_queries(self, found: list[Json]) -> Iterator[Decided]:
        for start in range(0, len(found), _PAGE):
            page = found[start : start + _PAGE]
            ids = [event.get("detail", {}).get("payload", "") for event in page]
            kept = self._payloads.get_many(self.connection, self.tenant, ids)
            for event, name in zip(page, ids, strict=True):
                yield Decided(event, recording.decode(kept[name]) if name in kept else None)

    def payload(self, payload_id: str) -> bytes | None:
        return self._payloads.get(self.connection, self.tenant, payload_id)
