"""The gate for what a server offers besides tools: resources, prompts and completions."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate.actions.action import OUTCOME, Ending, Outcome, explain
from tallygate.actions.asides import Asides
from tallygate.actions.directory import Directory, may_use
from tallygate.actions.executor import Executor
from tallygate.actions.journal import Journal
from tallygate.actions.links import Link
from tallygate.actions.screening import Origin, Screening
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, NotFound, Refusal, quoted
from tallygate.identity import Tenants
from tallygate.registry import Offer
from tallygate.switches import Cut, Kind, Stopped
from tallygate.upstreams.mcp import Client, Request, Result, RpcError
from tallygate.upstreams.mcp.protocol import INVALID_PARAMS

_ACTIONS = {
    "resources/list": "resource.list",
    "resources/templates/list": "resource.list",
    "resources/read": "resource.read",
    "resources/subscribe": "resource.subscribe",
    "prompts/get": "prompt.get",
    "completion/complete": "completion.complete",
}


@dataclass(frozen=True)
class Relay:
    """Every refusal is recorded here, and leaves as an `RpcError`."""

    directory: Directory
    journal: Journal
    executor: Executor
    screening: Screening
    tenants: Tenants

    async def request(
        self, caller: Caller, server: str, request: Request, prompt: str | None = None
    ) -> Result:
        """`prompt` names the prompt that the request is about, which must be pinned."""

        def send(link: Link, client: Client) -> Awaitable[Outcome]:
            return self.executor.send(link, caller, replace(request, client=client))

        return await self._run(caller, server, request, prompt, send)

    async def subscribe(self, caller: Caller, server: str, uri: str) -> None:
        async def subscribe(link: Link, _: Client) -> Outcome:
            try:
                await link.upstream.subscribe(caller, uri)
            except (RpcError, Refusal) as error:
                return Outcome(Ending.ERROR, error)
            return Outcome(Ending.OK, {})

        await self._run(caller, server, Request("resources/subscribe", {"uri": uri}), None, subscribe)

    async def _run(
        self,
        caller: Caller,
        server: str,
        request: Request,
        prompt: str | None,
        execute: Callable[[Link, Client], Awaitable[Outcome]],
    ) -> Result:
        action, journal, flow = _ACTIONS[request.method], self.journal, self.screening.flow
        try:
            await self.directory.check_switches(caller, server)
            if not may_use(caller, server):
                raise Forbidden(f"this credential may not use all of {server!r}", code="server_not_allowed")
            offer, link = await self.directory.current(caller, server)
            if prompt is not None and prompt not in offer.prompts:
                raise no_such_prompt(prompt)
            resource = server if prompt is None else f"{server}/{prompt}"
            check = partial(_check_switches, caller, offer, resource)
            check(await self.directory.switches.of(caller.tenant))
            settings = (await self.tenants.active(caller.tenant)).settings
            if requests := await flow.requests(caller, settings):
                await journal.writer.submit(
                    caller.tenant, lambda tx: flow.open(tx, caller, settings, requests)
                )
            intent = await journal.intend(caller, action, resource, request.params)
        except Refusal as refusal:
            await journal.refuse(caller, action, refusal, server)
            raise rpc_error(refusal) from None
        origin = Origin(caller, settings, resource)
        asides = Asides(request.client, self.screening, journal.writer, origin)
        outcome = await journal.attend(
            intent, asides.around(self._watched(caller, check, execute(link, asides)))
        )
        screened = await self.screening.screen(origin, outcome)
        await journal.conclude(intent, outcome, lambda tx: self.screening.commit(tx, screened))
        if isinstance(screened.answer, Refusal):
            raise rpc_error(screened.answer)
        if isinstance(screened.answer, RpcError):
            raise screened.answer
        return screened.answer

    async def _watched(
        self, caller: Caller, check: Callable[[Stopped], None], execution: Awaitable[Outcome]
    ) -> Outcome:
        try:
            with self.directory.switches.watch(caller.tenant, check):
                return await execution
        except Cut as cut:
            return Outcome(Ending.UNKNOWN, cut)


def _check_switches(caller: Caller, offer: Offer, resource: str, stopped: Stopped) -> None:
    stopped.check_caller(caller)
    stopped.check_version(Kind.SERVER, offer.server.name, offer.version)
    stopped.check(Kind.PROMPT, resource)


def no_such_prompt(name: str) -> NotFound:
    return NotFound(f"there is no reviewed prompt {quoted(name)}", code="prompt_not_pinned")


def rpc_error(refusal: Refusal) -> RpcError:
    """Its code is the refusal's HTTP status, except where JSON-RPC has one for the case."""
    code = INVALID_PARAMS if refusal.status in (400, 404) else refusal.status
    return RpcError(code, explain(refusal), {OUTCOME: {"status": "denied", "reason_codes": [refusal.code]}})
