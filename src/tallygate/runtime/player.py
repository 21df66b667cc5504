"""Plays the agent of one run: from where the run stands, makes one move and says what happened."""

import asyncio
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate.approvals import Status as Approval
from tallygate.approvals import records as approvals
from tallygate.config.agents import Agent, Step
from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import OverLimit, Refusal, Unavailable, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.models import ModelCalls
from tallygate.models.attempt import Blocked
from tallygate.models.dialects import CHAT, MESSAGES, Dialect
from tallygate.models.request import Request
from tallygate.runtime import speech
from tallygate.runtime.events import Call, Event, Reply, Result, StepBegan, Turn, Waiting
from tallygate.runtime.progress import DENIED, OK, UNKNOWN, Progress
from tallygate.runtime.tools import Tools, in_step

MAX_REQUEST_BYTES = 16 * 2**20
MAX_CALLS_PER_TURN = 128
#: The waits before a provider that is failing is asked again.
RETRY_SECONDS = (0.5, 2)

_HEADERS = {b"x-tallygate-feature": b"hosted agent"}
#: These say nothing against the call, so it is made again later.
_PASSING = frozenset(
    {"rate_limit", "too_many_calls", "tool_busy", "store_unavailable", "overloaded", "queue_stopped"}
)
#: No other call would get the task any further.
_FINAL = frozenset({"approval_rejected", "approval_expired", "too_many_pending", "writes_stopped"})
_REFUSED = {
    Approval.REJECTED: ("approval_rejected", "a person has rejected it"),
    Approval.EXPIRED: ("approval_expired", "nobody approved it in time"),
}


class Later(Exception):
    """The move cannot be made now, and can be made again."""

    def __init__(self, seconds: float = 1) -> None:
        self.seconds = seconds


@dataclass(frozen=True)
class Player:
    agent: Agent
    progress: Progress
    #: With the run's token, so that each move is admitted like a request at a door.
    headers: dict[bytes, bytes]
    admission: Admission
    models: ModelCalls
    tools: Tools

    async def move(self) -> Event:
        """A refusal means that the run must hand off."""
        progress, steps = self.progress, self.agent.stages
        step = steps[len(progress.steps) - 1]
        if stop := progress.stopped_by:
            code = UNKNOWN if stop.status == UNKNOWN else stop.reason_codes[0]
            raise Refusal(f"{stop.tool}: {stop.text}", code=code)
        if progress.answer is not None:
            return Reply(progress.answer)
        try:
            if progress.pending:
                return await self._call(await self._caller(Scope.MCP, step), progress.pending[0])
            # Only between turns, so a call is always judged by the step in which it was proposed.
            if step.until and progress.succeeded.issuperset(step.until):
                return StepBegan(steps[len(progress.steps)].name)
            return await self._ask(await self._caller(Scope.GATEWAY, step), step)
        except (OverLimit, Unavailable) as refusal:
            if refusal.code not in _PASSING:
                raise
            raise Later(refusal.retry_after if isinstance(refusal, OverLimit) else 1) from None

    async def _caller(self, scope: Scope, step: Step) -> Caller:
        return in_step(await self.admission.admit(self.headers, scope), step)

    async def _ask(self, caller: Caller, step: Step) -> Turn:
        agent = self.agent
        if self.progress.turns >= agent.max_turns:
            raise Refusal(f"the agent has had its {agent.max_turns} turns", code="max_turns")
        route = (await self.models.planner(caller)).route(agent.model)
        dialect = MESSAGES if route.endpoint.settings.speaks == "anthropic" else CHAT
        system = f"{agent.instructions}\n\n{step.instructions}".strip()
        body = speech.request(dialect, system, self.progress.conversation, await self.tools.offered(caller))
        raw = jsonio.encode({"model": agent.model, **body})
        if len(raw) > MAX_REQUEST_BYTES:
            raise Refusal(f"the conversation is over {MAX_REQUEST_BYTES >> 20} MiB", code="run_too_long")
        turn = speech.turn(dialect, await self._answer(caller, dialect, raw))
        if len(turn.calls) > MAX_CALLS_PER_TURN:
            raise Refusal(
                f"the model made over {MAX_CALLS_PER_TURN} calls at once", code="too_many_proposals"
            )
        return replace(turn, calls=await self.tools.named(caller, turn.calls))

    async def _answer(self, caller: Caller, dialect: Dialect, raw: bytes) -> bytes:
        for pause in (0, *RETRY_SECONDS):
            await asyncio.sleep(pause)
            try:
                answer, _ = await self.models.call(caller, dialect, Request(raw, _HEADERS))
            except UpstreamFailed as failure:
                cause = failure.message
                continue
            if answer.status == 200:
                return answer.body
            if answer.status == Blocked.status and Blocked.code.encode() in answer.body:
                raise Blocked("the guard withheld the model's reply")
            cause = f"the model's provider answered {answer.status}"
            if answer.status not in (408, 429) and answer.status < 500:
                raise Refusal(cause, code="model_refused")
        raise UpstreamFailed(cause, code="model_unavailable")

    async def _call(self, caller: Caller, call: Call) -> Result | Waiting:
        progress, name = self.progress, call.tool or call.name
        key = f"{caller.run}/{progress.step}/{progress.position}"
        text, outcome = await self._refused(caller) or await self.tools.call(caller, call, key)
        status, reasons = outcome["status"], outcome.get("reason_codes", [])
        operation = outcome.get("operation_id")
        if status == DENIED and _PASSING.intersection(reasons):
            raise Later
        if approval := outcome.get("approval_id"):
            return Waiting(call.id, name, status, reasons, approval, outcome["review_url"])
        if operation and not (progress.waiting and progress.waiting.operation_id == operation):
            return Waiting(call.id, name, status, reasons, operation_id=operation)
        if status == UNKNOWN and not operation and "store_unavailable" in reasons:
            raise Later
        final = self.agent.on_denial == "hand_off" or not _FINAL.isdisjoint(reasons)
        stops = bool(operation) or (status == DENIED and final)
        return Result(call.id, name, OK if status == "succeeded" else status, text, reasons, operation, stops)

    async def _refused(self, caller: Caller) -> tuple[str, Json] | None:
        """The result of a call whose approval was rejected or expired. Making it again would ask again."""
        waiting = self.progress.waiting
        if not (waiting and waiting.approval_id):
            return None
        find = partial(approvals.get, tenant=caller.tenant, request_id=waiting.approval_id)
        ending = _REFUSED.get((await self.models.database.read(find)).status_at(clock.now()))
        return ending and (
            f"The call did not run: {ending[1]}.",
            {"status": DENIED, "reason_codes": [ending[0]]},
        )
