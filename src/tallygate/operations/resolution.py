"""Settles writes whose outcome was unknown, on the word of a reconcile tool or of a person."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.core import clock
from tallygate.core.callers import GATEWAY, Actor
from tallygate.core.errors import Conflict, Forbidden
from tallygate.core.jsonio import Json
from tallygate.operations import records
from tallygate.operations.records import UNSETTLED, Operation, State
from tallygate.policy import recording
from tallygate.store import Payloads, Transaction


@dataclass(frozen=True)
class Case:
    """What a person needs to look the write up downstream."""

    id: str
    tool: str
    state: str
    since: str
    run: str | None
    user: str | None
    #: None once they have expired or been erased.
    arguments: Json | None


def case(connection: Connection, payloads: Payloads, operation: Operation) -> Case:
    stored = payloads.get(connection, operation.tenant, operation.request)
    query = recording.decode(stored) if stored else None
    user, arguments = (query.caller.user, query.arguments) if query else (None, None)
    return Case(
        operation.id,
        operation.tool,
        operation.state,
        clock.iso(operation.since),
        operation.run,
        user,
        arguments,
    )


def resolve(tx: Transaction, actor: Actor, operation_id: str, *, happened: bool) -> Operation:
    """Saying that it did not happen lets it be made again, so whoever made the call may not say it."""
    operation = records.get(tx.connection, tx.tenant, operation_id)
    if operation.state not in UNSETTLED:
        raise Conflict(f"the operation's state is {operation.state}, so there is nothing to resolve")
    if operation.requester in (actor.user, actor.id) or operation.credential == actor.id:
        raise Forbidden("whoever made the call cannot resolve it", code="self_approval")
    state = State.SUCCEEDED if happened else State.FAILED
    _record(tx, actor, "operation.resolve", state, operation)
    return records.move(tx, operation, state)


def hand_to_person(tx: Transaction, operation: Operation, reason: str) -> None:
    records.move(tx, operation, State.NEEDS_PERSON)
    _record(tx, GATEWAY, "operation.escalate", State.NEEDS_PERSON, operation, reason)
    message = f"the outcome of {operation.id}, a call of {operation.tool}, is unknown ({reason})"
    raise_alert(tx, "operation.unknown", f"{message}: see `tallygate operation list`", occasion=operation.id)


def _record(
    tx: Transaction, actor: Actor, action: str, state: State, operation: Operation, *reasons: str
) -> None:
    detail = {"operation": operation.id}
    audit.record(
        tx,
        actor,
        action,
        state.value,
        resource=operation.tool,
        run=operation.run,
        reasons=reasons,
        detail=detail,
    )
