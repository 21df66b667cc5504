"""An event loop that never waits for a timer: it moves the clocks to it."""

import asyncio
import math
import selectors
import time
from unittest.mock import patch

from tallygate.core import clock
from tests.limits.probes import Near


class _Clock(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        # A whole number, since aiohttp rounds its deadlines up to one.
        self.now = math.ceil(time.monotonic())
        self._wall = clock.now_ns() - self.now * 10**9

    def now_ns(self):
        return self._wall + round(self.now * 10**9)

    def select(self, timeout=None):
        if not (ready := super().select(timeout and 0)):
            self.now += timeout or 0
        return ready


class _Loop(asyncio.SelectorEventLoop):
    def run_in_executor(self, _executor, function, *arguments):
        """At once, or time would pass while a thread works."""

        async def call():
            return function(*arguments)

        return self.create_task(call())


def hurried(probe):
    """Runs an async probe, in which time passes only by sleeping."""

    def run(party, n):
        moved = _Clock()
        with (
            patch.object(time, "monotonic", lambda: moved.now),
            patch.object(clock, "now_ns", moved.now_ns),
            asyncio.Runner(loop_factory=lambda: _Loop(moved)) as runner,
        ):
            return runner.run(probe(party, n))

    return run


def timed(probe, margin=0.002):
    """At the figure itself a timer and its rival are due together."""
    return Near(hurried(probe), margin)


def after(seconds, result=None):
    """A stand-in for anything that answers so late."""
    return lambda *_, **__: asyncio.sleep(seconds, result)
