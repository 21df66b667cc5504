"""Which audit events count towards an alert, and when there are enough of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec import Struct

from tallygate.alerts.outbox import About
from tallygate.alerts.tallies import Habits, Memory, Tally
from tallygate.config.switches import Kind
from tallygate.config.watches import Threshold, Watches
from tallygate.core import clock, wildcards
from tallygate.core.callers import Actor

REPORT = "run.report"

#: Caps have alerts of their own, and neither an outage nor a switch says anything about the caller.
_BLAMELESS = frozenset(
    {
        *("rate_limit", "too_many_calls", "tool_busy", "budget_exceeded", "spend_guard", "quota_exceeded"),
        *("store_unavailable", "overloaded", "read_only", "human_only"),
    }
)
_FOREIGN = frozenset(
    {"resource_not_found", "resource_other_tenant", "resource_not_owned", "owner_not_verified"}
)


class Event(Struct, frozen=True):
    action: str
    outcome: str
    actor: Actor
    time: datetime
    resource: str = ""
    run: str | None = None
    reasons: frozenset[str] = frozenset()
    detail: dict[str, Any] = {}


class Hit(NamedTuple):
    #: Of the alert.
    kind: str
    #: Whose tally it goes to, and what is counted there, in the alert's words.
    whose: str
    what: str
    limit: int | Decimal
    minutes: int
    weight: Decimal = Decimal(1)
    #: If it is given, the tally counts different members.
    member: str | None = None


class Finding(NamedTuple):
    kind: str
    message: str
    occasion: str
    about: About


@dataclass(frozen=True)
class Signals:
    watches: Watches
    memory: Memory
    #: The amount and the currency in an event's payload.
    money: Callable[[str], tuple[Decimal, str] | None]

    def findings(self, event: Event) -> Iterator[Finding]:
        time = round(event.time.timestamp() * clock.SECOND)
        for hit in self._hits(event, time):
            name, period = f"{hit.kind}/{hit.whose}/{hit.what}", hit.minutes * clock.MINUTE
            tally = self.memory.get(Tally, name)
            if hit.member is None:
                total = tally.add(time, period, hit.weight)
            else:
                total = tally.include(hit.member, time, period, int(hit.limit))
            if total >= hit.limit:
                message = f"{hit.whose}: {hit.what} reached {total:,f} within {hit.minutes} minutes"
                # Each reported run needs looking at, however soon it follows another.
                occasion = event.run if event.action == REPORT else f"{name}/{time // period}"
                yield Finding(hit.kind, message, occasion or name, _about(event))

    def _hits(self, event: Event, time: int) -> Iterator[Hit]:
        watches, actor, count = self.watches, event.actor, Decimal(event.detail.get("count", 1))
        person = f"{actor.id} for the user {actor.user}" if actor.user else actor.id
        if event.outcome == "denied" and not all(map(_is_blameless, event.reasons)):
            yield from _hit(watches.denials, "denials", actor.id, "refused requests", weight=count)
        if event.reasons & _FOREIGN:
            what = "calls about others' or missing objects"
            yield from _hit(watches.foreign_objects, "access.foreign", person, what, weight=count)
        if "data_leak" in event.reasons and event.outcome in ("denied", "needs_human"):
            what = "attempts to send data where it may not go"
            yield from _hit(watches.exfiltration, "exfiltration", event.run or actor.id, what, weight=count)
        if event.action == REPORT:
            agent = event.detail.get("agent") or actor.id
            yield from _hit(watches.reports, "run.reported", agent, "reported runs", member=event.run)
        if event.action != "tool.intent":
            return
        if watches.new_tools:
            habits = self.memory.get(Habits, f"habits/{actor.id}")
            if habits.is_new(event.resource, time, watches.learning_calls):
                yield from _hit(watches.new_tools, "access.tools", actor.id, "tools never called before")
        if found := event.detail.get("object"):
            yield from _hit(watches.objects, "access.objects", person, "different objects", member=found)
        if event.detail.get("irreversible"):
            yield from self._effects(event)

    def _effects(self, event: Event) -> Iterator[Hit]:
        tool = event.resource
        if (pattern := wildcards.best_match(self.watches.irreversible, tool)) is None:
            return
        limits = self.watches.irreversible[pattern]
        if limits.count:
            yield Hit("irreversible.count", tool, "calls", limits.count, limits.minutes)
        if limits.amount is not None and (money := self.money(event.detail["payload"])):
            what = f"the sum in {money[1]}" if money[1] else "the sum"
            yield Hit("irreversible.amount", tool, what, limits.amount, limits.minutes, abs(money[0]))


def _hit(
    threshold: Threshold | None,
    kind: str,
    whose: str,
    what: str,
    *,
    weight: Decimal = Decimal(1),
    member: str | None = None,
) -> Iterator[Hit]:
    if threshold:
        yield Hit(kind, whose, what, threshold.count, threshold.minutes, weight, member)


def _is_blameless(reason: str) -> bool:
    return reason in _BLAMELESS or reason.endswith("_stopped")


def _about(event: Event) -> About:
    actor = event.actor
    server, _, tool = event.resource.partition("/") if event.action.startswith("tool.") else ("", "", "")
    return {
        Kind.KEY: actor.id if actor.id.startswith("key_") else None,
        Kind.RUN: event.run,
        Kind.AGENT: event.detail.get("agent") if event.action == REPORT else actor.agent,
        Kind.SERVER: server,
        Kind.TOOL: tool and event.resource,
    }
