"""The door of `tallygate.client`, whose process is the executor of an ordinary run of the pipeline.

`POST /actions` stays open and answers in lines of JSON: `go` once the intent is committed, and `result` at
the end. In between, the client posts the function's outcome, which may reach another worker.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace
from starlette import types
from starlette.routing import Route

from tallygate.actions import Action, Pipeline, local, replies
from tallygate.actions.action import Ending, Outcome
from tallygate.actions.slips import Slips
from tallygate.actions.stops import CALL
from tallygate.config.contracts import Contract
from tallygate.core import jsonio
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Refusal, UpstreamTimeout
from tallygate.core.ids import new_id
from tallygate.core.traces import trace_id
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import EVENT_STREAM, ClientLeft, Exchange
from tallygate.doors.holding import while_connected
from tallygate.doors.mcp.mail import MAX_ANSWER_BYTES, Address, Mail
from tallygate.upstreams.mcp import Result

S = TypeVar("S")

#: For a function whose contract sets no timeout.
MAX_RUNNING_SECONDS = 3600
_LINES = ((b"content-type", b"application/x-ndjson"), *EVENT_STREAM[1:])
_STILL_RUNNING = Outcome(Ending.UNKNOWN, UpstreamTimeout("the function has not ended in time"))


class _Asked(Struct, forbid_unknown_fields=True):
    tool: str
    arguments: Raw = Raw(b"{}")
    #: The arguments that have the function's default values.
    defaults: frozenset[str] = frozenset()


class _Report(Struct, forbid_unknown_fields=True):
    id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class _Endpoint:
    door: "LocalDoor"
    handler: Callable[[Exchange, Caller], Awaitable[None]]

    async def __call__(self, scope: types.Scope, receive: types.Receive, send: types.Send) -> None:
        exchange, caller = Exchange(scope, receive, send), None
        try:
            caller = await self.door.admission.admit(exchange.headers, Scope.MCP)
            with await self.door.admission.seat(caller, exchange, Scope.MCP):
                await self.handler(exchange, caller)
        except ClientLeft:
            pass
        except Refusal as refusal:
            if caller:
                await self.door.pipeline.journal.refuse(caller, CALL, refusal)
            await exchange.refuse(refusal)


@dataclass(frozen=True)
class LocalDoor:
    admission: Admission
    pipeline: Pipeline
    slips: Slips
    mail: Mail

    def routes(self) -> list[Route]:
        handlers = {"/actions": self._call, "/actions/outcome": self._report}
        return [Route(path, _Endpoint(self, handler), methods=["POST"]) for path, handler in handlers.items()]

    async def _call(self, exchange: Exchange, caller: Caller) -> None:
        asked = _read(await exchange.body(), _Asked)
        trace = trace_id(exchange.headers.get(b"traceparent"))
        action = local.action_of(caller, asked.tool, bytes(asked.arguments), trace)
        action = replace(action, key=exchange.headers.get(b"idempotency-key", b"").decode("latin-1"))
        await exchange.start(200, _LINES)
        run = partial(self._run, exchange, action, asked.defaults)
        result = await while_connected(exchange, run, partial(exchange.write, b"\n"))
        await exchange.end(jsonio.encode({"result": result}) + b"\n")

    async def _run(self, exchange: Exchange, action: Action, defaults: frozenset[str]) -> Result:
        sent = False

        async def execute(checked: Action) -> Outcome:
            nonlocal sent
            # A retry after a timeout would find the first try still at work.
            if sent:
                return _STILL_RUNNING
            sent = True
            return await self._execute(exchange, checked, tool.contract)

        try:
            settings = (await self.pipeline.tenants.active(action.caller.tenant)).settings
            tool = local.tool_of(action, settings, execute)
            action = await self._as_proposed(action, defaults)
        except Refusal as refusal:
            await self.pipeline.journal.refuse(action.caller, CALL, refusal, f"{action.server}/{action.tool}")
            return replies.denied(refusal)
        return await self.pipeline.run(action, tool)

    async def _as_proposed(self, action: Action, defaults: frozenset[str]) -> Action:
        """A call that the model door handed over keeps its run, its approval and the model's spelling."""
        caller = action.caller
        slip = await self.pipeline.writer.submit(
            caller.tenant, lambda tx: self.slips.take_up(tx, action, defaults)
        )
        if slip is None:
            return action
        if slip.run:
            caller = await self.admission.runs.named(caller, slip.run)
        proposed = local.action_of(caller, action.tool, bytes(slip.arguments), action.trace)
        return replace(
            proposed, key=action.key, metered=False, opens_run=slip.opens_run, approval=slip.approval
        )

    async def _execute(self, exchange: Exchange, action: Action, contract: Contract) -> Outcome:
        filled = (
            *contract.bind,
            contract.idempotency.argument,
            contract.resource and contract.resource.precondition,
        )
        ours = {name: value for name, value in action.arguments.items() if name in filled}
        name = new_id("act")
        with self.mail.inbox(_address(action.caller, name)) as inbox:
            await exchange.write(jsonio.encode({"go": name, "arguments": ours}) + b"\n")
            try:
                async with asyncio.timeout(None if contract.limits.timeout else MAX_RUNNING_SECONDS):
                    report = msgspec.json.decode(await inbox.get(), type=_Report)
            except TimeoutError:
                return _STILL_RUNNING
        result: Result = {"content": [{"type": "text", "text": report.text}]}
        return (
            Outcome(Ending.ERROR, result | {"isError": True}) if report.failed else Outcome(Ending.OK, result)
        )

    async def _report(self, exchange: Exchange, caller: Caller) -> None:
        """An id that is not this credential's reaches nobody, and gets the same answer."""
        body = await exchange.body(MAX_ANSWER_BYTES)
        await self.mail.post(_address(caller, _read(body, _Report).id), body)
        await exchange.respond(202, b"{}")


def _address(caller: Caller, name: str) -> Address:
    return caller.tenant, f"action/{caller.credential}", name


def _read(body: bytes, shape: type[S]) -> S:
    jsonio.parse_object(body)
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        raise Refusal(f"the request body does not fit: {str(error)[:200]}") from None
