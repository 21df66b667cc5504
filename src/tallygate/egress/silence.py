"""Bounds each silence in a body. aiohttp's own bound sets a new timer for every chunk of a stream."""

import asyncio
import time
from typing import Self

import aiohttp


class Silence:
    """One timer, which on firing looks at how long the reader has been waiting."""

    __slots__ = ("_content", "_loop", "_seconds", "_timer", "since")

    def __init__(self, content: aiohttp.StreamReader, seconds: float) -> None:
        #: When the reader began to wait. None while it is the reader that takes its time.
        self.since: float | None = None
        self._content = content
        self._seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._timer = self._loop.call_later(seconds, self._look)

    @classmethod
    def take_over(cls, response: aiohttp.ClientResponse, seconds: float | None) -> Self | None:
        """None if there is no bound, or the whole body has arrived."""
        if not seconds or response.connection is None or response.connection.protocol is None:
            return None
        response.connection.protocol.read_timeout = None
        # With no bound, this drops the timer that is running.
        response.connection.protocol.start_timeout()
        return cls(response.content, seconds)

    def stop(self) -> None:
        self._timer.cancel()

    def _look(self) -> None:
        left = self._seconds - (0 if self.since is None else time.monotonic() - self.since)
        if left <= 0:
            self._content.set_exception(TimeoutError())
        elif not (self._content.is_eof() or self._content.exception()):
            self._timer = self._loop.call_later(left, self._look)
