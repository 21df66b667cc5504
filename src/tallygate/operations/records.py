"""An operation's row, and the moves between its states."""

from collections.abc import Iterable
from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from tallygate.core import jsonio
from tallygate.core.errors import NotFound
from tallygate.operations.tables import claims, operations
from tallygate.store import Prepared, Transaction
from tallygate.store.due import where_due


class State(StrEnum):
    DISPATCHED = "dispatched"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    #: Its reply was lost, and the contract's reconcile tool is being asked.
    UNKNOWN = "outcome_unknown"
    #: The gateway cannot find out, so a person must.
    NEEDS_PERSON = "needs_person"


UNSETTLED = (State.UNKNOWN, State.NEEDS_PERSON)


class Operation(NamedTuple):
    """In the order of the table's columns."""

    id: str
    tenant: str
    #: `SERVER/TOOL`.
    tool: str
    requester: str
    #: The key or sign-in behind the call.
    credential: str
    run: str | None
    #: A fingerprint. It is empty for a read, which has an operation only to hold a slot.
    arguments: str
    state: str
    #: When it entered its state. While it is unsettled, when its outcome was lost.
    since: int
    worker: str | None
    due_at: int | None
    attempts: int
    request: str
    result: str | None = None


#: Kinds of claim. A settled operation gives up those from some kind on, so they sort in this order.
ECHO, KEY, ONCE, SLOT, TARGET = "e", "k", "o", "s", "t"

_THIS = operations.c.id == bindparam("this")
_READ = Prepared(select(operations).where(_THIS))
_MOVED = ("state", "worker", "due_at", "attempts", "result", "since")
_MOVE = Prepared(update(operations).where(_THIS).values({name: bindparam(name) for name in _MOVED}))
_RELEASE = Prepared(
    delete(claims).where(claims.c.operation == bindparam("this"), claims.c.name >= bindparam("first"))
)


def echo(tenant: str, tool: str, requester: str, arguments: str) -> str:
    """The claim by which a caller's own retry of a lost write is known, although it has no key."""
    return ECHO + blake2b(jsonio.encode((tenant, tool, requester, arguments)), digest_size=16).hexdigest()


def begin(tx: Transaction, operation: Operation, names: Iterable[str]) -> None:
    tx.insert(operations, [operation])
    tx.insert(claims, [(operation.id, name) for name in names])


def lose(tx: Transaction, operation: Operation) -> None:
    """Its outcome is unknown. A read needs no finding out."""
    if not operation.arguments:
        move(tx, operation, State.FAILED)
        return
    move(tx, operation, State.UNKNOWN, due_at=tx.now)
    tx.upsert(
        claims,
        operation=operation.id,
        name=echo(tx.tenant, operation.tool, operation.requester, operation.arguments),
    )


def drop_echo(tx: Transaction, operation: Operation) -> None:
    tx.connection.execute(
        delete(claims).where(claims.c.operation == operation.id, claims.c.name.startswith(ECHO))
    )


def current(tx: Transaction, operation_id: str) -> Operation | None:
    row = tx.run(_READ, {"this": operation_id}).fetchone()
    return Operation(*row) if row else None


def move(
    tx: Transaction,
    operation: Operation,
    state: State,
    *,
    due_at: int | None = None,
    worker: str | None = None,
    in_doubt: bool = False,
) -> Operation:
    """Also stores its `attempts` and `result`. A failure that is `in_doubt` keeps its `once` claim."""
    since = operation.since if operation.state in UNSETTLED and state in UNSETTLED else tx.now
    moved = operation._replace(state=state.value, worker=worker, due_at=due_at, since=since)
    tx.run(_MOVE, {"this": moved.id, **{name: getattr(moved, name) for name in _MOVED}})
    if state is State.SUCCEEDED or in_doubt:
        tx.run(_RELEASE, {"this": moved.id, "first": SLOT})
    elif state is State.FAILED:
        # Where the tool answered with an error, that stays the answer to its key.
        tx.run(_RELEASE, {"this": moved.id, "first": ONCE if moved.result else ECHO})
    return moved


def get(connection: Connection, tenant: str, operation_id: str) -> Operation:
    query = select(operations).where(operations.c.tenant == tenant, operations.c.id == operation_id)
    row = connection.execute(query).first() if operation_id.isprintable() else None
    if row is None:
        raise NotFound("there is no such operation")
    return Operation(*row)


def page(
    connection: Connection, tenant: str, states: Iterable[State], *, after: str = "", limit: int | None = None
) -> list[Operation]:
    query = select(operations).where(
        operations.c.tenant == tenant,
        operations.c.state.in_([state.value for state in states]),
        operations.c.id > after,
    )
    return [Operation(*row) for row in connection.execute(query.order_by(operations.c.id).limit(limit))]


def due(connection: Connection, now: int, limit: int, skipped_tenants: list[str]) -> list[Operation]:
    wanted = where_due(operations.c.due_at, now), operations.c.tenant.not_in(skipped_tenants)
    query = select(operations).where(*wanted).order_by(operations.c.due_at)
    return [Operation(*row) for row in connection.execute(query.limit(limit))]


def of_worker(connection: Connection, worker: str) -> list[Operation]:
    return [
        Operation(*row) for row in connection.execute(select(operations).where(operations.c.worker == worker))
    ]
