"""Hosted agents, and following and steering their runs. `POST /runs` starts one."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from tallygate.api.access import require
from tallygate.api.pages import Page
from tallygate.config.fields import Section
from tallygate.core import jsonio, sse
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import OverLimit, Refusal
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import EVENT_STREAM
from tallygate.runtime import Desk, Status, View, catalog
from tallygate.runtime.following import FINISHED, follow
from tallygate.runtime.log import Logged
from tallygate.store import Changes, Transaction

#: Event streams of one tenant on one worker.
MAX_STREAMS = 500
KEEP_ALIVE_SECONDS = 15


class NextMessage(Section):
    """What the user says next."""

    input: str = Field(repr=False)


class PersonsReply(Section):
    """What a person answers in the agent's place."""

    text: str = Field(repr=False)


def router(admission: Admission, changes: Changes, desk: Desk) -> APIRouter:
    routes = APIRouter(tags=["agents"])
    database = changes.database
    access = require(admission, Scope.RUNS)

    async def steer(caller: Caller, run_id: str, change: Callable[..., None], *text: str) -> View:
        def write(tx: Transaction) -> None:
            change(tx, caller, run_id, *text)

        await database.write(caller.tenant, write)
        await changes.refresh()
        return await database.read(lambda db: desk.view(db, caller, run_id))

    @routes.get("/agents")
    async def list_agents(caller: Annotated[Caller, access]) -> Page[catalog.Listed]:
        """The agents that the gateway runs for this tenant."""
        return Page(items=await database.read(lambda db: catalog.listing(db, caller.tenant)))

    @routes.post("/runs/{run_id}/continue")
    async def continue_run(caller: Annotated[Caller, access], run_id: str, message: NextMessage) -> View:
        """Give a run that has replied or handed off the user's next message."""
        return await steer(caller, run_id, desk.carry_on, message.input)

    @routes.post("/runs/{run_id}/pause")
    async def pause_run(caller: Annotated[Caller, access], run_id: str) -> View:
        """Stop the agent before its next move. A call that is under way finishes."""
        return await steer(caller, run_id, desk.pause)

    @routes.post("/runs/{run_id}/resume")
    async def resume_run(caller: Annotated[Caller, access], run_id: str) -> View:
        """Let the agent go on after a pause, a hand-off or a takeover."""
        return await steer(caller, run_id, desk.resume)

    @routes.post("/runs/{run_id}/cancel")
    async def cancel_run(caller: Annotated[Caller, access], run_id: str) -> View:
        """Stop the agent for good, and end the run."""
        return await steer(caller, run_id, desk.cancel)

    @routes.post("/runs/{run_id}/takeover")
    async def take_over_run(caller: Annotated[Caller, access], run_id: str) -> View:
        """Stop the agent, and get a hand-off for the person who carries on."""
        return await steer(caller, run_id, desk.take_over)

    @routes.post("/runs/{run_id}/reply")
    async def reply_in_run(caller: Annotated[Caller, access], run_id: str, reply: PersonsReply) -> View:
        """Answer the user in the agent's place, after a hand-off or a takeover."""
        return await steer(caller, run_id, desk.reply, reply.text)

    return routes


def event_router(admission: Admission, changes: Changes, desk: Desk) -> APIRouter:
    routes = APIRouter(tags=["agents"])
    streams: Counter[str] = Counter()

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

        if streams[caller.tenant] >= MAX_STREAMS:
            raise OverLimit("too many event streams are open", code="too_many_streams", retry_after=5)
        status, found = await read(last_event_id)
        if status in FINISHED and not found:
            return Response(status_code=204)
        headers = {name.decode(): value.decode() for name, value in EVENT_STREAM}
        return StreamingResponse(
            _frames(follow(read, last_event_id), streams, caller.tenant), headers=headers
        )

    return routes


async def _frames(
    looks: AsyncIterator[list[Logged]], streams: Counter[str], tenant: str
) -> AsyncIterator[bytes]:
    """A refusal ends the stream, and the client is told why when it connects again."""
    streams[tenant] += 1
    sent_at = time.monotonic()
    try:
        with suppress(Refusal):
            async for found in looks:
                if found or time.monotonic() > sent_at + KEEP_ALIVE_SECONDS:
                    yield b"".join(map(_frame, found)) or b":\n\n"
                    sent_at = time.monotonic()
    finally:
        streams[tenant] -= 1


def _frame(logged: Logged) -> bytes:
    shown = logged.shown()
    return b"id: %d\n" % logged.number + sse.write(jsonio.encode(shown), shown["type"].encode())
