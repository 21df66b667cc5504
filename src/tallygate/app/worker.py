"""What one serving process has, and what each area's `assemble` adds to."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any

from starlette.routing import Route

from tallygate import audit
from tallygate.alerts.delivery import alert_courier
from tallygate.app.installation import DEPLOYMENT, Installation
from tallygate.app.site import WorkerSite
from tallygate.config import Deployment
from tallygate.core import garbage
from tallygate.core.tasks import cancel_and_wait, every
from tallygate.egress import Egress
from tallygate.identity import Tenants
from tallygate.store import Cached, Changes, Payloads, Writer, presence, timekeeping
from tallygate.switches import Switchboard
from tallygate.switches.board import SWEEP_SECONDS
from tallygate.telemetry.snapshots import Snapshots

if TYPE_CHECKING:
    from fastapi import APIRouter

_PAYLOAD_SWEEP_SECONDS = 60
_REMIND_SECONDS = 0.5


class Worker:
    def __init__(self, installation: Installation, listening_url: str) -> None:
        self.installation = installation
        self.database = installation.database
        self.writer = Writer(self.database)
        self.snapshots = Snapshots(self.writer)
        self.presence = presence.Presence(self.database, self.writer)
        self.payloads = Payloads(self.database, installation.vault)
        self.changes = Changes(self.database)
        self.egress = Egress()
        self.refusals = audit.Refusals(self.writer)
        self.tenants = Tenants(self.changes)
        self.switches = Switchboard(self.changes)
        self.site = WorkerSite(self)
        #: Plain ASGI routes, which are tried first, and what builds each router of the control API.
        self.doors: list[Route] = []
        self.routers: list[Callable[[], APIRouter]] = []
        self.stopping = asyncio.Event()
        self._listening_url = listening_url
        self._deployment: Cached[None, Deployment] = Cached(
            self.changes, lambda connection, _: installation.deployment(connection), DEPLOYMENT
        )
        self._jobs: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self._cleanups: list[Callable[[], Awaitable[object]]] = []
        self.in_background(self.changes.follow)
        self.in_background(alert_courier(self.changes, self.egress, self.deployment).run)
        self.every(audit.refusals.WINDOW_SECONDS, self.refusals.end_window)
        self.every(SWEEP_SECONDS, self.switches.sweep)
        self.every(presence.BEAT_SECONDS, self.presence.round)
        self.every(_PAYLOAD_SWEEP_SECONDS, self.payloads.delete_expired)
        self.every(garbage.RETURN_SECONDS, partial(asyncio.to_thread, garbage.return_freed_memory))
        if self.database.is_shared:
            self.every(timekeeping.FOLLOW_SECONDS, partial(self.database.read, timekeeping.follow))
        self.when_told_to_stop(self.stopping.set)
        self.at_exit(self.egress.close)
        self.at_exit(self.presence.close_what_is_owed)
        self.at_exit(self.refusals.end_window)

    async def deployment(self) -> Deployment:
        return await self._deployment.get(None)

    async def public_url(self) -> str:
        return ((await self.deployment()).public_url or self._listening_url).rstrip("/")

    def in_background(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """A job reads across tenants. It changes one tenant's rows at a time, or uses `Database.sweep`."""
        self._jobs.append(job)

    def every(self, seconds: float, job: Callable[[], Awaitable[object]]) -> None:
        self.in_background(partial(every, seconds, job))

    def when_told_to_stop(self, callback: Callable[[], None]) -> None:
        """For ending responses that would otherwise never drain. It is called again and again from then."""
        self.in_background(partial(_when_told_to_stop, callback))

    def at_exit(self, cleanup: Callable[[], Awaitable[object]]) -> None:
        """Clean-ups run last to first, after the requests have drained and while the writer still works."""
        self._cleanups.append(cleanup)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        async with self.writer, AsyncExitStack() as stack:
            for cleanup in self._cleanups:
                stack.push_async_callback(cleanup)
            tasks = [asyncio.create_task(job()) for job in self._jobs]
            try:
                yield
            finally:
                await cancel_and_wait(*tasks)


async def _when_told_to_stop(callback: Callable[[], None]) -> None:
    """The server tells an application to stop only after its requests have ended, so share its signals."""
    loop, told = asyncio.get_running_loop(), asyncio.Event()

    def handle(servers_own: Callable[..., object], number: int, frame: FrameType | None) -> None:
        servers_own(number, frame)
        loop.call_soon_threadsafe(told.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(servers_own := signal.getsignal(number)):
            signal.signal(number, partial(handle, servers_own))
    await told.wait()
    # New requests are still taken during the drain's delay.
    while True:
        callback()
        await asyncio.sleep(_REMIND_SECONDS)
