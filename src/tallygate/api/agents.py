"""Hosted agents, and steering their runs. `POST /runs` starts one."""

from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.api.pages import Page
from tallygate.api.runs import desk_of
from tallygate.config.fields import Section
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json
from tallygate.runtime import Desk, Status, View, catalog

routes = Routes("", "agents", Needs(Scope.RUNS))


class NextMessage(Section):
    """What the user says next."""

    input: str = Field(repr=False)


class PersonsReply(Section):
    """What a person answers in the agent's place."""

    text: str = Field(repr=False)


class RunLog(BaseModel):
    status: Status
    events: list[Json]


@routes("GET", "/agents")
async def list_agents(call: Call) -> Page[catalog.Listed]:
    """The agents that the gateway runs for this tenant."""
    return Page(items=await call.read(lambda db: catalog.listing(db, call.tenant)))


@routes("GET", "/runs/{run_id}/conversation")
async def show_conversation(call: Call, run_id: str) -> View:
    """A hosted run's status, reply, hand-off and tool log."""
    return await call.read(lambda db: desk_of(call).view(db, call.caller, run_id))


@routes("GET", "/runs/{run_id}/log")
async def read_run_log(call: Call, run_id: str, after: Annotated[int, Field(ge=0)] = 0) -> RunLog:
    """The events after that id, for a client that polls in place of following `/events`."""
    status, found = await call.read(lambda db: desk_of(call).events(db, call.caller, run_id, after))
    return RunLog(status=status, events=[logged.shown() for logged in found])


@routes("POST", "/runs/{run_id}/continue")
async def continue_run(call: Call, run_id: str, message: NextMessage) -> View:
    """Give a run that has replied or handed off the user's next message."""
    return await _steer(call, run_id, Desk.carry_on, message.input)


@routes("POST", "/runs/{run_id}/pause")
async def pause_run(call: Call, run_id: str) -> View:
    """Stop the agent before its next move. A call that is under way finishes."""
    return await _steer(call, run_id, Desk.pause)


@routes("POST", "/runs/{run_id}/resume")
async def resume_run(call: Call, run_id: str) -> View:
    """Let the agent go on after a pause, a hand-off or a takeover."""
    return await _steer(call, run_id, Desk.resume)


@routes("POST", "/runs/{run_id}/cancel")
async def cancel_run(call: Call, run_id: str) -> View:
    """Stop the agent for good, and end the run."""
    return await _steer(call, run_id, Desk.cancel)


@routes("POST", "/runs/{run_id}/takeover")
async def take_over_run(call: Call, run_id: str) -> View:
    """Stop the agent, and get a hand-off for the person who carries on."""
    return await _steer(call, run_id, Desk.take_over)


@routes("POST", "/runs/{run_id}/reply")
async def reply_in_run(call: Call, run_id: str, reply: PersonsReply) -> View:
    """Answer the user in the agent's place, after a hand-off or a takeover."""
    return await _steer(call, run_id, Desk.reply, reply.text)


async def _steer(call: Call, run_id: str, change: Callable[..., None], *text: str) -> View:
    await call.write(lambda tx: change(desk_of(call), tx, call.caller, run_id, *text))
    await call.site.refresh()
    return await show_conversation.run(call, run_id)
