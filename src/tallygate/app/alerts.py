"""Wires up the monitor, the trips and the routes of alerts and switches."""

from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection
from starlette.routing import Route

from tallygate import api
from tallygate.alerts import retention
from tallygate.alerts.monitor import ROUND_SECONDS, Monitor
from tallygate.app.deferred import Deferred
from tallygate.app.switch_targets import resolve
from tallygate.app.worker import Worker
from tallygate.config.watches import Watches
from tallygate.doors.admission import Admission
from tallygate.identity import tenants
from tallygate.policy.recording import decode
from tallygate.switches.board import SWEEP_SECONDS
from tallygate.switches.trips import Trips

if TYPE_CHECKING:
    from fastapi import APIRouter

FORGET_SECONDS = 600


def assemble(worker: Worker, admission: Admission) -> None:
    database, targets = worker.database, partial(resolve, worker.installation)

    def money(connection: Connection, tenant: str, payload: str) -> tuple[Decimal, str] | None:
        stored = worker.payloads.get(connection, tenant, payload)
        query = decode(stored) if stored else None
        return None if query is None or query.amount is None else (query.amount, _code(query.currency))

    monitor = Monitor(database, worker.writer, _watches, money)
    worker.every(ROUND_SECONDS, monitor.round)
    worker.every(FORGET_SECONDS, monitor.forget)
    worker.every(retention.SWEEP_SECONDS, partial(retention.sweep, database))
    worker.every(SWEEP_SECONDS, Trips(worker.changes, targets).round)

    def switch_routes() -> "APIRouter":
        return api.mounting.router(admission, worker.site, api.switches.routes)

    # A kill switch must not wait for the whole API to be built.
    urgent = Deferred(lambda: api.application.application([switch_routes()], worker.refusals))
    worker.doors += [Route(path, urgent) for path in ("/switches", "/switches/{rest:path}")]
    worker.routers.append(lambda: api.reports.router(admission, database, worker.payloads))


def _watches(connection: Connection, tenant: str) -> Watches:
    found = tenants.find(connection, tenant)
    return found.settings.alerts if found else Watches()


def _code(currency: str | None) -> str:
    """Only a currency code may go into an alert, since a model may have written the value."""
    return currency.upper() if currency and len(currency) == 3 and currency.isalpha() else ""
