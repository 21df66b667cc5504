"""The writes of an incident that took effect or may have. Undoing one is a person's work."""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Connection

from tallygate.core.callers import Actor
from tallygate.core.decisions import Resource
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.incident import records
from tallygate.incident.impact import Impact
from tallygate.incident.records import Entry, Note
from tallygate.operations import State
from tallygate.operations import records as operations
from tallygate.policy.past import INTENT, Past
from tallygate.store import Payloads, Transaction


@dataclass(frozen=True)
class Effect:
    operation: str
    time: str
    tool: str
    run: str | None
    state: str
    irreversible: bool
    approval: str | None
    compensated: bool
    #: These are None too once the call's payload has expired or been erased.
    user: str | None
    arguments: Json | None
    amount: Decimal | None
    currency: str | None
    #: The object as the contract's look-up found it before the write.
    before: Resource | None


def effects(connection: Connection, payloads: Payloads, impact: Impact) -> list[Effect]:
    tenant = impact.incident.tenant
    done = {
        entry.detail["operation"] for entry in records.timeline(connection, impact.incident, "compensate")
    }
    intents = (e for e in impact.events if e["action"] == INTENT and "operation" in e.get("detail", {}))
    found: dict[str, Effect] = {}
    for event, query in Past(connection, payloads, tenant).with_queries(intents):
        detail = event["detail"]
        operation = operations.get(connection, tenant, detail["operation"])
        if operation.arguments and operation.state != State.FAILED and operation.id not in found:
            found[operation.id] = Effect(
                operation=operation.id,
                time=event["time"],
                tool=operation.tool,
                run=operation.run,
                state=operation.state,
                irreversible=detail.get("irreversible", False),
                approval=detail.get("approval"),
                compensated=operation.id in done,
                user=query.caller.user if query else None,
                arguments=query.arguments if query else None,
                amount=query.amount if query else None,
                currency=query.currency if query else None,
                before=query.resource if query else None,
            )
    return list(found.values())


def mark_compensated(tx: Transaction, actor: Actor, impact: Impact, operation: str, note: Note) -> Entry:
    if not any(event.get("detail", {}).get("operation") == operation for event in impact.events):
        raise NotFound("this incident has no such effect")
    return records.log(tx, actor, impact.incident, "compensate", note.text, operation=operation)
