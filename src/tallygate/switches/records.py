"""Sets and lifts switches. A tenant's admin cannot lift one that the operator set."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy import Connection, delete, select

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.config.fields import Section
from tallygate.config.switches import Kind
from tallygate.core import clock
from tallygate.core.callers import SYSTEM, Actor
from tallygate.core.errors import Conflict, Forbidden, NotFound, Refusal, quoted
from tallygate.store import Transaction
from tallygate.switches.stopped import Stopped
from tallygate.switches.tables import switches

TOPIC = "switches"
MAX_TEXT = 500
#: That a tenant's admins and alerts may set. Every worker holds them all in memory.
MAX_SWITCHES = 2000

#: Spells a target as the checks do, or refuses one that names nothing.
Resolve = Callable[[Transaction, Kind, str], str]


class Order(Section):
    """What to stop, and why."""

    kind: Kind
    target: str = Field(default="", max_length=MAX_TEXT)
    """Its name or id. `tenant`, `writes`, `read-only` and `human-only` have none."""
    reason: str = Field(min_length=1, max_length=MAX_TEXT)
    """It goes on the audit record for good, and the tenant's admins can read it."""


@dataclass(frozen=True)
class Switch:
    tenant: str
    kind: Kind
    #: Empty for a kind that has none.
    target: str
    by_operator: bool
    reason: str
    time: str


def stop(tx: Transaction, actor: Actor, kind: Kind, target: str, reason: str) -> Switch:
    if kind.has_target != bool(target):
        raise Refusal(f"a switch on {kind} {'needs a' if kind.has_target else 'takes no'} target")
    by_operator = actor.type == "operator"
    if target and not by_operator and len(listing(tx.connection, tx.tenant)) >= MAX_SWITCHES:
        hint = "lift some, or stop the tenant or its writes"
        raise Conflict(f"{MAX_SWITCHES:,} switches are set already", code="too_many_switches", hint=hint)
    tx.upsert(
        switches,
        tenant=tx.tenant,
        kind=kind.value,
        target=target,
        by_operator=by_operator,
        reason=reason,
        time=tx.now,
    )
    audit.record(tx, actor, "switch.stop", resource=_name(kind, target), detail={"reason": reason})
    raise_alert(tx, "switch.stop", f"{_name(kind, target)!r} was stopped: {reason!r}")
    tx.changed(TOPIC)
    return Switch(tx.tenant, kind, target, by_operator, reason, clock.iso(tx.now))


def as_stored(tx: Transaction, resolve: Resolve, kind: Kind, target: str) -> str:
    """For lifting a switch, whose target may be gone by now."""
    try:
        return resolve(tx, kind, target)
    except Refusal:
        return target


def resume(tx: Transaction, actor: Actor, kind: Kind, target: str) -> None:
    found = [s for s in listing(tx.connection, tx.tenant) if (s.kind, s.target) == (kind, target)]
    if actor.type != "operator" and any(switch.by_operator for switch in found):
        raise Forbidden(f"the operator stopped {_name(kind, target)}, and only the operator can resume it")
    if not any(switch.tenant == tx.tenant for switch in found):
        hint = "it is stopped for all tenants at once" if found else None
        raise NotFound(f"there is no switch on {quoted(_name(kind, target))} here", hint=hint)
    tx.connection.execute(
        delete(switches).where(
            switches.c.tenant == tx.tenant, switches.c.kind == kind.value, switches.c.target == target
        )
    )
    audit.record(tx, actor, "switch.resume", resource=_name(kind, target))
    tx.changed(TOPIC)


def listing(connection: Connection, tenant: str | None) -> list[Switch]:
    """The switches that apply to `tenant`, or with None all that there are."""
    query = select(switches).order_by(switches.c.time)
    if tenant is not None:
        query = query.where(switches.c.tenant.in_([tenant, SYSTEM]))
    return [
        Switch(row.tenant, Kind(row.kind), row.target, row.by_operator, row.reason, clock.iso(row.time))
        for row in connection.execute(query)
    ]


def read(connection: Connection, tenant: str) -> Stopped:
    """For where a transaction is at hand. A request asks the `Switchboard`."""
    return Stopped((switch.kind, switch.target) for switch in listing(connection, tenant))


def _name(kind: Kind, target: str) -> str:
    return f"{kind}/{target}" if target else kind.value
