"""Counts the audit events that show a control at work, or that must never be there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Self

import msgspec
from pydantic import Field, model_validator
from sqlalchemy import Connection, select

from tallygate.audit.tables import events, heads
from tallygate.config.fields import Section, mistake
from tallygate.core import clock, wildcards
from tallygate.core.callers import Actor
from tallygate.threats.system import Text

MAX_EXAMPLES = 3

_PAGE = 5000


class _Event(msgspec.Struct):
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    action: str
    outcome: str
    actor: Actor
    resource: str = ""
    reasons: list[str] = []
    detail: dict[str, Any] = {}

    @property
    def times(self) -> int:
        """One event stands for the rest of a flood of refusals."""
        count = self.detail.get("count")
        return count if self.outcome == "denied" and isinstance(count, int) else 1


_decode = msgspec.json.Decoder(_Event).decode


class Query(Section):
    """Audit events of all tenants. Each pattern may have one `*`."""

    title: Text
    action: Text
    outcome: Text = "*"
    actor: Text = "*"
    """The actor's type, such as `operator` or `anonymous`."""
    resource: Text = "*"
    reasons: list[Text] = Field(default_factory=list)
    """An event must have one of them."""
    days: int = Field(default=30, ge=1, le=3650)
    at_least: int = Field(default=0, ge=0)
    at_most: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        """A pattern that fits nothing would pass for a clean record."""
        for name in ("action", "outcome", "actor", "resource", "reasons"):
            value = getattr(self, name)
            if any(pattern.count("*") > 1 for pattern in (value if isinstance(value, list) else [value])):
                raise mistake("a pattern may have one '*'", name)
        if self.at_most is not None and self.at_most < self.at_least:
            raise mistake("this is less than 'at_least'", "at_most")
        return self

    def fits(self, event: _Event) -> bool:
        return (
            _fits(self.action, event.action)
            and _fits(self.outcome, event.outcome)
            and _fits(self.actor, event.actor.type)
            and _fits(self.resource, event.resource)
            and (not self.reasons or any(_fits(one, why) for one in self.reasons for why in event.reasons))
        )

    def met_by(self, count: int) -> bool:
        return count >= self.at_least and (self.at_most is None or count <= self.at_most)


@dataclass
class Answer:
    count: int = 0
    #: Each is `TENANT/SEQ`.
    examples: list[str] = field(default_factory=list)


def answers(connection: Connection, queries: Mapping[str, Query]) -> dict[str, Answer]:
    """One pass answers them all."""
    now, found = clock.now(), {name: Answer() for name in queries}
    starts = {name: clock.to_datetime(now - query.days * clock.DAY) for name, query in queries.items()}
    for tenant in sorted(connection.scalars(select(heads.c.tenant))) if queries else ():
        for seq, event in _since(connection, tenant, min(starts.values())):
            for name, query in queries.items():
                if event.time >= starts[name] and query.fits(event):
                    found[name].count += event.times
                    if len(found[name].examples) < MAX_EXAMPLES:
                        found[name].examples.append(f"{tenant}/{seq}")
    return found


def _since(connection: Connection, tenant: str, start: datetime) -> Iterator[tuple[int, _Event]]:
    """Newest first. A row that is no event is passed over: naming it is the verifier's job."""
    query = select(events.c.seq, events.c.body).where(events.c.tenant == tenant)
    page = query = query.order_by(events.c.seq.desc()).limit(_PAGE)
    while rows := connection.execute(page).all():
        for seq, body in rows:
            try:
                event = _decode(body)
            except (msgspec.DecodeError, TypeError):
                continue
            if event.time < start:
                return
            yield seq, event
        page = query.where(events.c.seq < rows[-1].seq)


def _fits(pattern: str, text: str) -> bool:
    return wildcards.match(pattern, text) is not None
