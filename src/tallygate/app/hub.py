"""Wires up the tool hub."""

import asyncio
import signal
from collections.abc import Callable
from functools import partial
from types import FrameType

from starlette.routing import Route

from tallygate import models
from tallygate.actions import Directory, Executor, Journal, Links, Pipeline, Relay, links
from tallygate.app import servers
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.doors.mcp import Door
from tallygate.upstreams.credentials import Broker
from tallygate.upstreams.mcp import Pool
from tallygate.upstreams.mcp.notes import Sealer, sweep_notes
from tallygate.upstreams.mcp.sharing import SharedSessions

SESSION_SWEEP_SECONDS = 1
NOTE_SWEEP_SECONDS = 30
MAIL_PAUSE_SECONDS = 0.02


def assemble(worker: Worker, admission: Admission, broker: Broker, model_calls: models.ModelCalls) -> None:
    secrets = worker.installation.secrets
    sealer = Sealer(secrets)
    catalog = servers.assemble(worker, admission, broker)
    pool = Pool(worker.egress, broker, SharedSessions(worker.database, sealer))
    directory = Directory(catalog, Links(catalog, worker.switches, pool), worker.switches)
    journal = Journal(worker.writer, worker.refusals, worker.tenants, secrets)
    executor = Executor(directory, partial(models.sample, model_calls))
    pipeline, relay = Pipeline(directory, journal, executor), Relay(directory, journal, executor)
    door = Door(admission, directory, pipeline, relay, journal, worker.changes, sealer)
    worker.doors += [
        Route(path, door, methods=["POST", "GET", "DELETE"]) for path in ("/mcp/{server}", "/mcp")
    ]

    async def drop_expired_notes() -> None:
        await sweep_notes(worker.database)

    worker.every(links.TICK_SECONDS, directory.links.keep_fresh)
    worker.every(SESSION_SWEEP_SECONDS, pool.sweep)
    worker.every(NOTE_SWEEP_SECONDS, drop_expired_notes)
    worker.every(MAIL_PAUSE_SECONDS, door.mail.collect)
    worker.in_background(partial(_when_told_to_stop, door.eras.stop_listening))
    worker.at_exit(directory.links.close)


async def _when_told_to_stop(callback: Callable[[], None]) -> None:
    """The server tells an application to stop only after its requests have ended, so share its signals."""
    loop = asyncio.get_running_loop()

    def handle(servers_own: Callable[..., object], number: int, frame: FrameType | None) -> None:
        servers_own(number, frame)
        loop.call_soon_threadsafe(callback)

    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(servers_own := signal.getsignal(number)):
            signal.signal(number, partial(handle, servers_own))
