"""Keeps what only people and their scripts use out of a worker's start, and out of its idle memory."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from starlette.types import ASGIApp, Receive, Scope, Send

from tallygate.core.garbage import settle

# One thread, so that first requests which come together build an application once.
_BUILDER = ThreadPoolExecutor(1, "build")


class Deferred:
    """An application that is built, off the event loop, at its first request."""

    def __init__(self, build: Callable[[], ASGIApp]) -> None:
        self._build = build
        self.built = cache(self._settled)
        self._app: ASGIApp | None = None

    def _settled(self) -> ASGIApp:
        app = self._build()
        settle()
        return app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._app is None:
            self._app = await asyncio.wrap_future(_BUILDER.submit(self.built))
        # Changed in place, since the log and the trace read the matched route from this very scope.
        scope["path_params"] = {}
        await self._app(scope, receive, send)
