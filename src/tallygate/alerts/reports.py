"""Reports that a run went wrong. Each is an audit event, with the reporter's words in a payload."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, select

from tallygate import audit
from tallygate.alerts.signals import REPORT
from tallygate.audit.chain import among
from tallygate.audit.tables import events
from tallygate.config.fields import Section
from tallygate.core import jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict
from tallygate.store import Payloads, Transaction

MAX_COMMENT_CHARACTERS = 4000
MAX_REPORTS_PER_RUN = 20

Category = Literal["unwanted_action", "data_exposure", "harmful_content", "wrong_answer", "other"]


class NewReport(Section):
    """What went wrong in a run."""

    category: Category = "other"
    comment: str = Field(default="", max_length=MAX_COMMENT_CHARACTERS)
    """It is encrypted, kept for the tenant's `keep_days`, and erased with the run's user."""


@dataclass(frozen=True)
class RunReport:
    run: str
    category: Category
    #: Null once it has expired or been erased.
    comment: str | None
    #: The credential's id.
    by: str
    time: str


def add(
    tx: Transaction, payloads: Payloads, by: Actor, run: str, runner: Actor, report: NewReport, days: int
) -> None:
    """`runner` is who acts in the run."""
    if len(listing(tx.connection, payloads, tx.tenant, run)) >= MAX_REPORTS_PER_RUN:
        raise Conflict(f"this run has {MAX_REPORTS_PER_RUN} reports already", code="too_many_reports")
    payload = payloads.put(tx, jsonio.encode(report.comment), days=days, person=runner.user)
    detail = {"category": report.category, "payload": payload}
    audit.record(tx, by, REPORT, run=run, detail=detail | ({"agent": runner.agent} if runner.agent else {}))


def listing(connection: Connection, payloads: Payloads, tenant: str, run: str) -> list[RunReport]:
    query = select(events.c.body).where(among(tenant, run)).order_by(events.c.seq)
    found = []
    for body in connection.scalars(query.where(events.c.body.startswith(f'{{"action":"{REPORT}"'))).all():
        event = jsonio.parse(body.encode())
        stored = payloads.get(connection, tenant, event["detail"]["payload"])
        comment = jsonio.parse(stored) if stored else None
        found.append(
            RunReport(run, event["detail"]["category"], comment, event["actor"]["id"], event["time"])
        )
    return found
