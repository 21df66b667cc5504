"""Opens and closes a tenant's window."""

from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row, select, update

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import Refusal
from tallygate.observing.tables import windows
from tallygate.policy.versions import TOPIC
from tallygate.store import Transaction

MAX_DAYS = 90
MAX_REASON_LENGTH = 500


class Status(BaseModel):
    """Whether flow and policy are only observing, and the latest window in which they were."""

    tenant: str
    observing: bool
    since: str | None = None
    until: str | None = None
    reason: str | None = None


def latest(connection: Connection, tenant: str) -> Row[Any] | None:
    return connection.execute(select(windows).where(windows.c.tenant == tenant)).first()


def until(connection: Connection, tenant: str) -> int:
    return window.until if (window := latest(connection, tenant)) else 0


def status(connection: Connection, tenant: str) -> Status:
    if (window := latest(connection, tenant)) is None:
        return Status(tenant=tenant, observing=False)
    since, end = clock.iso(window.since), clock.iso(window.until)
    observing = clock.now() < window.until
    return Status(tenant=tenant, observing=observing, since=since, until=end, reason=window.reason)


def start(tx: Transaction, actor: Actor, end: int, reason: str) -> Status:
    """A window that is open keeps its beginning, and gets the new end."""
    if not 0 < end - tx.now <= MAX_DAYS * clock.DAY:
        raise Refusal(f"the end must be in the future, and within {MAX_DAYS} days")
    if len(reason) > MAX_REASON_LENGTH or not reason.isprintable():
        raise Refusal(f"a reason is one line of up to {MAX_REASON_LENGTH} characters")
    before = latest(tx.connection, tx.tenant)
    since = before.since if before and tx.now < before.until else tx.now
    tx.upsert(windows, tenant=tx.tenant, since=since, until=end, reason=reason)
    audit.record(tx, actor, "observe.start", detail={"until": clock.iso(end), "reason": reason})
    raise_alert(tx, "observe.start", f"flow and policy only observe until {clock.iso(end)}")
    tx.changed(TOPIC)
    return status(tx.connection, tx.tenant)


def stop(tx: Transaction, actor: Actor) -> Status:
    if tx.now < until(tx.connection, tx.tenant):
        tx.connection.execute(update(windows).where(windows.c.tenant == tx.tenant).values(until=tx.now))
        audit.record(tx, actor, "observe.stop")
        tx.changed(TOPIC)
    return status(tx.connection, tx.tenant)
