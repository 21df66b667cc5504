"""A request for approval as it is stored."""

from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import ColumnElement, Connection, Row, insert, select, update

from tallygate import audit
from tallygate.approvals.tables import approvals
from tallygate.core import jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import NotFound
from tallygate.store import Transaction

#: Changes when a request stops waiting.
TOPIC = "approvals"

_AS_JSON = ("actor", "answers")


class Kind(StrEnum):
    #: For the run's user, or an approver in their place.
    CONFIRMATION = "confirmation"
    #: For approvers other than the run's user.
    REVIEW = "review"


class Status(StrEnum):
    PENDING = "pending"
    GRANTED = "granted"
    REJECTED = "rejected"
    EXPIRED = "expired"
    SPENT = "spent"
    #: The same call came to need a stronger approval, which is another request.
    REPLACED = "replaced"


OPEN = (Status.PENDING, Status.GRANTED)


class Answer(Struct, frozen=True):
    actor: Actor
    approves: bool
    time: int
    #: Holds the person's name and their reason.
    payload: str


class Request(Struct, frozen=True, kw_only=True):
    id: str
    tenant: str
    binding: str
    matter: str
    asker: str
    kind: Kind
    quorum: int
    status: Status = Status.PENDING
    #: The key or sign-in that asked, also where it did so through a run token.
    requester: str
    person: str | None
    actor: Actor
    run: str | None
    tool: str
    payload: str
    earlier: str | None
    answers: tuple[Answer, ...] = ()
    operation: str | None = None
    created_at: int
    expires_at: int
    kept_until: int

    def status_at(self, now: int) -> Status:
        """Expiry holds from its moment on, and not from when a sweep records it."""
        return Status.EXPIRED if self.status in OPEN and now >= self.expires_at else self.status


def add(tx: Transaction, request: Request) -> None:
    tx.connection.execute(insert(approvals), _columns(asdict(request)))


def change(tx: Transaction, request: Request, **values: Any) -> Request:
    tx.connection.execute(update(approvals).where(approvals.c.id == request.id).values(_columns(values)))
    changed = replace(request, **values)
    if request.status is Status.PENDING and changed.status is not Status.PENDING:
        tx.changed(TOPIC)
    return changed


def newest(connection: Connection, *conditions: ColumnElement[bool], limit: int = 1) -> list[Request]:
    query = select(approvals).where(*conditions).order_by(approvals.c.id.desc()).limit(limit)
    return [_request(row) for row in connection.execute(query)]


def find(connection: Connection, tenant: str, request_id: str) -> Request | None:
    found = newest(connection, approvals.c.tenant == tenant, approvals.c.id == request_id)
    return found[0] if found else None


def get(connection: Connection, tenant: str, request_id: str) -> Request:
    request = find(connection, tenant, request_id)
    if request is None:
        raise missing()
    return request


def tenant_of(connection: Connection, request_id: str) -> str:
    """For the operator, who may name a request without its tenant."""
    found = request_id.isprintable() and newest(connection, approvals.c.id == request_id)
    if not found:
        raise missing()
    return found[0].tenant


def missing() -> NotFound:
    return NotFound("there is no such request for approval", code="approval_not_found")


def record(tx: Transaction, actor: Actor, step: str, request: Request, **detail: object) -> None:
    detail = {"approval": request.id, "kind": request.kind, "status": request.status, **detail}
    audit.record(tx, actor, f"approval.{step}", resource=request.tool, run=request.run, detail=detail)


def _columns(values: dict[str, Any]) -> dict[str, Any]:
    return {name: jsonio.encode(v).decode() if name in _AS_JSON else v for name, v in values.items()}


def _request(row: Row[Any]) -> Request:
    values = {
        str(name): msgspec.json.decode(v) if name in _AS_JSON else v for name, v in row._asdict().items()
    }
    return msgspec.convert(values, Request)
