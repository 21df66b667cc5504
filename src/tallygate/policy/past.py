"""Decisions that were made: audit events, each with the query that its payload holds."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from tallygate.audit.chain import length
from tallygate.audit.tables import events
from tallygate.core import clock
from tallygate.core.errors import NotFound, quoted
from tallygate.core.jsonio import Json
from tallygate.policy import recording
from tallygate.policy.query import Query
from tallygate.store import Payloads

DEFAULT_CALLS = 1000
MAX_CALLS = 100_000
#: A plain model call records no decision, so a search for the latest could otherwise read the whole chain.
MAX_EVENTS_SEARCHED = 1_000_000
INTENT = "tool.intent"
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
        return _detail(self.event)

    @property
    def time(self) -> int:
        return clock.from_datetime(datetime.fromisoformat(self.event["time"]))


class Past:
    def __init__(self, connection: Connection, payloads: Payloads, tenant: str) -> None:
        self.connection = connection
        self.tenant = tenant
        self._payloads = payloads

    def event(self, seq: int) -> Decided:
        event = next(self._newest_first(events.c.seq == seq), None)
        if event is None:
            raise NotFound(f"there is no event {quoted(seq)}")
        # A call that was refused holds its own decision, and has no intent to search the record for.
        detail = _detail(event)
        if event["action"] == TOOL_CALL and "decision" not in detail and (call := detail.get("call")):
            earlier = (events.c.seq < seq, _is(INTENT), events.c.body.contains(call, autoescape=True))
            if intent := next(self._newest_first(*earlier, size=1), None):
                event = concluded(intent, event)
        return next(self.with_queries([event]))

    def calls(self, limit: int, *, before: int | None = None) -> Iterator[Decided]:
        """The latest model and tool calls whose input to the policy was recorded, newest first."""
        if before is None:
            found = self._decisions(length(self.connection, self.tenant) - MAX_EVENTS_SEARCHED)
        else:
            found = (event for event in self._decisions(0) if Decided(event, None).time < before)
        return self.with_queries(islice(found, limit))

    def with_queries(self, found: Iterable[Json]) -> Iterator[Decided]:
        remaining = iter(found)
        while page := list(islice(remaining, _PAGE)):
            ids = [_detail(event).get("payload", "") for event in page]
            kept = self._payloads.get_many(self.connection, self.tenant, ids)
            for event, name in zip(page, ids, strict=True):
                yield Decided(event, recording.decode(kept[name]) if name in kept else None)

    def payload(self, payload_id: str) -> bytes | None:
        return self._payloads.get(self.connection, self.tenant, payload_id)

    def _decisions(self, after: int) -> Iterator[Json]:
        outcomes: dict[str | None, Json] = {}
        decided = _is(TOOL_CALL) | events.c.body.contains('"decision":')
        for event in self._newest_first(decided, events.c.seq > after):
            detail = _detail(event)
            if "decision" in detail and "payload" in detail:
                yield (
                    concluded(event, outcomes.pop(detail.get("call"), None))
                    if event["action"] == INTENT
                    else event
                )
            elif "call" in detail:
                outcomes[detail["call"]] = event

    def _newest_first(self, *where: ColumnElement[bool], size: int = _PAGE) -> Iterator[Json]:
        query = select(events.c.seq, events.c.body).where(events.c.tenant == self.tenant, *where)
        page = query = query.order_by(events.c.seq.desc()).limit(size)
        while rows := self.connection.execute(page).all():
            yield from (msgspec.json.decode(row.body) for row in rows)
            page = query.where(events.c.seq < rows[-1].seq)


def concluded(intent: Json, outcome: Json | None) -> Json:
    """A tool call's two events as one. The decision and its time are the intent's."""
    if outcome is None:
        return intent | {"outcome": "no_outcome"}
    reasons = [*intent.get("reasons", ()), *outcome.get("reasons", ())]
    return outcome | {
        "time": intent["time"],
        "reasons": reasons,
        "detail": _detail(intent) | _detail(outcome),
    }


def _is(action: str) -> ColumnElement[bool]:
    """An event's members are sorted, so its action comes first."""
    return events.c.body.startswith(f'{{"action":"{action}"')


def _detail(event: Json) -> Json:
    detail: Json = event.get("detail", {})
    return detail
