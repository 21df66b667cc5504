"""Wires up metrics, traces, request ids and the audit stream."""

import asyncio
import logging
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette.types import ASGIApp

from tallygate import api
from tallygate.api.scans import Scans
from tallygate.app import gauges
from tallygate.app.worker import Worker
from tallygate.core.errors import Unavailable, how_to_install
from tallygate.doors.admission import Admission
from tallygate.identity import tenants
from tallygate.store import Cached
from tallygate.store.database import PATIENCE
from tallygate.telemetry import settings
from tallygate.telemetry.instruments import Gauge
from tallygate.telemetry.requests import Observed
from tallygate.telemetry.snapshots import SHARE_SECONDS, Snapshot

log = logging.getLogger("tallygate")


def assemble(worker: Worker, admission: Admission) -> None:
    # Its own, so that a scrape never waits behind a tenant's long read.
    scans = Scans(worker.database)
    caps = Cached(worker.changes, gauges.caps_of_active, tenants.TOPIC)

    def render(own: Snapshot, stored: list[Gauge]) -> bytes:
        from tallygate.telemetry import exposition

        up = Gauge("database_up", "Whether the database answered this scrape.")
        up.values[()] = int(bool(stored))
        return exposition.text(worker.snapshots.totals(own), [up, *stored])

    async def scrape() -> bytes:
        stored = []
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(PATIENCE):
                await worker.changes.refresh()
                stored = await scans.run("", partial(gauges.read, worker.installation, await caps.get(None)))
        return await asyncio.to_thread(render, await worker.snapshots.share(), stored)

    token = settings.scrape_token(os.environ)
    worker.routers += [
        lambda: api.metrics.router(admission, token, scrape),
        lambda: api.audit_stream.router(admission, worker.database, worker.stopping),
    ]


def around(worker: Worker, app: ASGIApp, shared: Path | None, *, log_all: bool) -> ASGIApp:
    """For `serve` alone, so that a rehearsal's gateway sends nothing to the real one's collector."""
    if shared:
        worker.snapshots.share_in(shared)
        worker.every(SHARE_SECONDS, worker.snapshots.share)
        worker.at_exit(worker.snapshots.share)
    if settings.wants_traces(os.environ) and (obstacle := _start_tracing(worker)):
        log.warning("no traces are sent: %s", obstacle)
    return Observed(app, log_all=log_all)


def _start_tracing(worker: Worker) -> str | None:
    """Returns what is in the way."""
    if obstacle := settings.obstacle_to_traces(os.environ):
        return obstacle
    try:
        from tallygate.telemetry import otlp

        worker.at_exit(otlp.start())
    except ImportError:
        return how_to_install("otel")
    except ValueError as error:
        return f"an OTEL_ variable is not valid: {error}"
    return None
