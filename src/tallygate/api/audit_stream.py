"""The audit record as it grows, for a SIEM."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from tallygate import audit
from tallygate.api.access import Holder, require
from tallygate.api.audit import After, JsonLines
from tallygate.api.streams import OpenStreams
from tallygate.audit.tail import PAUSE_SECONDS, Tail
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database

#: Of one tenant, in each worker.
MAX_STREAMS = 16
USUAL_SECONDS, MAX_SECONDS = 300, 3600

Seconds = Annotated[
    int, Query(ge=0, le=MAX_SECONDS, description="It ends when it has caught up after this long.")
]


class Places(Section):
    """Where the reader is in each chain."""

    after: dict[str, Annotated[int, Field(ge=0, lt=2**63)]] = Field(default_factory=dict)
    """By tenant, the last `seq` that it has. Any other chain is sent from its start."""


@dataclass
class Streams:
    admission: Admission
    database: Database
    stopping: asyncio.Event
    _open: OpenStreams = field(default_factory=lambda: OpenStreams(MAX_STREAMS, "audit"))

    async def open(self, request: Request, caller: Caller, tail: Tail, seconds: int) -> Response:
        self._open.check(caller.tenant)
        await self.database.read(tail.behind)
        route = request.scope["route"].path
        await self.database.write(
            caller.tenant, lambda tx: audit.record(tx, caller.actor, "audit.stream", resource=route)
        )
        lines = self._lines(dict(request.scope["headers"]), tail, time.monotonic() + seconds)
        body = self._open.counted(caller.tenant, lines)
        return StreamingResponse(body, media_type=JsonLines.media_type, headers={"x-accel-buffering": "no"})

    async def _lines(self, headers: dict[bytes, bytes], tail: Tail, deadline: float) -> AsyncIterator[bytes]:
        while not self.stopping.is_set():
            await self.admission.admit(headers, Scope.AUDIT)
            if lines := await self.database.read(tail.read):
                yield lines
            if not tail.has_more:
                if time.monotonic() >= deadline:
                    return
                await asyncio.sleep(PAUSE_SECONDS)


def router(admission: Admission, database: Database, stopping: asyncio.Event) -> APIRouter:
    streams = Streams(admission, database, stopping)
    routes = APIRouter(prefix="/audit/stream", tags=["audit"])
    auditor = require(admission, Scope.AUDIT, Holder.EITHER)
    operator = require(admission, Scope.AUDIT, Holder.OPERATOR)

    @routes.get("", response_class=JsonLines)
    async def stream_events(
        request: Request,
        caller: Annotated[Caller, auditor],
        after: After = 0,
        seconds: Seconds = USUAL_SECONDS,
    ) -> Response:
        """JSON Lines, oldest first, and then each new event."""
        return await streams.open(request, caller, Tail(caller.tenant, {caller.tenant: after}), seconds)

    @routes.post("/all", response_class=JsonLines)
    async def stream_all_events(
        request: Request,
        caller: Annotated[Caller, operator],
        places: Places | None = None,
        seconds: Seconds = USUAL_SECONDS,
    ) -> Response:
        """The same for every tenant. Each chain is in order."""
        return await streams.open(request, caller, Tail(None, places.after if places else {}), seconds)

    return routes
