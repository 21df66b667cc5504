"""Streams a hosted run's events."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import StreamingResponse

from tallygate.api.access import require
from tallygate.api.streams import OpenStreams
from tallygate.core import jsonio, sse
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import EVENT_STREAM
from tallygate.runtime import Desk, Status
from tallygate.runtime.following import FINISHED, follow
from tallygate.runtime.log import Logged
from tallygate.store import Changes

#: Event streams of one tenant on one worker.
MAX_STREAMS = 500
KEEP_ALIVE_SECONDS = 15


def router(admission: Admission, changes: Changes, desk: Desk) -> APIRouter:
    routes = APIRouter(tags=["agents"])
    streams = OpenStreams(MAX_STREAMS, "event")

    @routes.get("/runs/{run_id}/events", response_class=StreamingResponse)
    async def follow_run(
        caller: Annotated[Caller, require(admission, Scope.RUNS)],
        request: Request,
        run_id: str,
        last_event_id: Annotated[int, Header(ge=0)] = 0,
    ) -> Response:
        """Server-sent events, until the run rests. 204 says that a finished run has no more."""

        async def read(after: int) -> tuple[Status, list[Logged]]:
            # A stream must not outlast its credential.
            await admission.admit(dict(request.scope["headers"]), Scope.RUNS)
            return await changes.database.read(lambda db: desk.events(db, caller, run_id, after))

        streams.check(caller.tenant)
        status, found = await read(last_event_id)
        if status in FINISHED and not found:
            return Response(status_code=204)
        headers = {name.decode(): value.decode() for name, value in EVENT_STREAM}
        frames = _frames(follow(read, last_event_id))
        return StreamingResponse(streams.counted(caller.tenant, frames), headers=headers)

    return routes


async def _frames(looks: AsyncIterator[list[Logged]]) -> AsyncIterator[bytes]:
    sent_at = time.monotonic()
    async for found in looks:
        if found or time.monotonic() > sent_at + KEEP_ALIVE_SECONDS:
            yield b"".join(map(_frame, found)) or b":\n\n"
            sent_at = time.monotonic()


def _frame(logged: Logged) -> bytes:
    shown = logged.shown()
    return b"id: %d\n" % logged.number + sse.write(jsonio.encode(shown), shown["type"].encode())
