"""A running sandbox. Each has a thread, which starts it, holds it to its limits and sees it end."""

import asyncio
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack
from typing import Self

from tallygate.config.sandbox import Profile
from tallygate.sandbox import plan
from tallygate.sandbox.bubblewrap import Bubblewrap
from tallygate.sandbox.cell import Cell, Streams, readable
from tallygate.sandbox.container import Container
from tallygate.sandbox.job import Job, Limit, NoSandbox

WATCH_SECONDS = 0.1


class Process:
    cell: Cell

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise NoSandbox("the sandbox needs Linux", hint="run the gateway in a Linux virtual machine")
        #: What it was stopped for, if not by its own choice or the caller's.
        self.limit: Limit | None = None
        #: Whatever serves it from outside, and ends with it.
        self.services = AsyncExitStack()
        self._held = ExitStack()
        self._wake = os.eventfd(0)
        self._started: Future[None] = Future()
        self._ended: Future[int] = Future()
        self._closing: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def begin(self, job: Job, profile: Profile, streams: Streams, seconds: float | None) -> None:
        threading.Thread(target=self._keep, args=(job, profile, streams, seconds), daemon=True).start()
        await asyncio.shield(asyncio.wrap_future(self._started))
        child = self.cell.child
        self.stdin, self.stdout, self.stderr = child.stdin, child.stdout, child.stderr

    def poll(self) -> int | None:
        return self._ended.result() if self._ended.done() else None

    async def wait(self) -> int:
        """The exit status as a shell would give it, once every process inside has gone."""
        return await asyncio.shield(asyncio.wrap_future(self._ended))

    def send_signal(self, number: int) -> None:
        """To the command, and not to what it started."""
        if not self._ended.done():
            self.cell.send_signal(number)

    def kill(self, limit: Limit | None = None) -> None:
        self.limit = self.limit or limit
        if not self._ended.done():
            os.eventfd_write(self._wake, 1)

    async def close(self) -> None:
        """Kills whatever is left, and frees the workspace. It goes on if its caller is cancelled."""
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def _close(self) -> None:
        self.kill()
        await self.wait()
        await self.services.aclose()
        os.close(self._wake)
        await asyncio.to_thread(self._held.close)

    def _keep(self, job: Job, profile: Profile, streams: Streams, seconds: float | None) -> None:
        status = 1
        try:
            self.cell = self._open(job, profile, streams, seconds)
        except Exception as error:  # noqa: BLE001 - `begin` raises it
            self._started.set_exception(error)
        else:
            self._started.set_result(None)
            try:
                self._watch(seconds)
            finally:
                self.cell.end()
                status = self.cell.child.wait()
        finally:
            self._ended.set_result(status if status >= 0 else 128 - status)

    def _open(self, job: Job, profile: Profile, streams: Streams, seconds: float | None) -> Cell:
        try:
            wanted = plan.make(job, profile, seconds, self._held)
            cell: Cell = (
                Container(profile.container, wanted, streams, self._held)
                if profile.container
                else Bubblewrap(wanted, streams, self._held)
            )
        except (OSError, UnicodeError, subprocess.TimeoutExpired) as error:
            raise NoSandbox(f"the sandbox could not be set up: {error}") from None
        self._held.enter_context(cell.child)
        return cell

    def _watch(self, seconds: float | None) -> None:
        started = time.monotonic()
        with os.fdopen(os.pidfd_open(self.cell.child.pid)) as child:
            while not readable([child.fileno(), self._wake], WATCH_SECONDS):
                late = seconds is not None and time.monotonic() - started >= seconds
                if limit := Limit.TIME if late else self.cell.exceeded():
                    self.limit = limit
                    return
