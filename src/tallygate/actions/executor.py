"""Carries out a request that has passed its checks, once, and says how it ended."""

from functools import partial

from msgspec.structs import replace

from tallygate.actions import reporting
from tallygate.actions.action import Action, Ending, Outcome
from tallygate.actions.directory import Directory
from tallygate.actions.inputs import GuardedClient, Sample
from tallygate.actions.links import Link
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal
from tallygate.registry import Pinned
from tallygate.telemetry import spans
from tallygate.upstreams.mcp import Lost, Request, Result, RpcError, headers, protocol
from tallygate.upstreams.mcp.rounds import needs_input


class Executor:
    """Never raises but to be cancelled. What it returns is redacted."""

    def __init__(self, directory: Directory, sample: Sample) -> None:
        self._directory = directory
        self._sample = sample

    async def call(self, link: Link, tool: Pinned, action: Action, *, writes: bool) -> Outcome:
        request = Request(
            "tools/call",
            {"name": action.tool, "arguments": action.encoded},
            action.meta,
            action.inputs,
            headers.for_arguments(tool.definition.get("inputSchema"), action.arguments),
            action.client,
        )
        outcome = await self.send(link, action.caller, request, writes=writes)
        if tool.canary and outcome.ending is not Ending.INPUT_REQUIRED:
            self._directory.catalog.count_use(
                link.server, tool.canary, failed=outcome.ending is not Ending.OK
            )
        return outcome

    async def send(self, link: Link, caller: Caller, request: Request, *, writes: bool = False) -> Outcome:
        recheck = partial(self._directory.check_switches, caller, link.server.name, writes=writes)
        client = GuardedClient(request.client, caller, link.upstream.target, self._sample, recheck)
        try:
            guarded = replace(request, client=client, inputs=client.screen(request.inputs))
            with spans.start(request.method, "client", request.meta.get(spans.PARENT)) as span:
                guarded = reporting.sent(span, link.server.name, guarded) if span else guarded
                result = await link.upstream.request(caller, guarded)
        except (RpcError, Lost, Refusal) as error:
            return outcome_of(error)
        _drop_reserved_meta(result)
        if needs_input(result):
            return Outcome(Ending.INPUT_REQUIRED, result)
        return Outcome(Ending.ERROR if bytes(result.get("isError", b"")) == b"true" else Ending.OK, result)


def outcome_of(error: RpcError | Lost | Refusal) -> Outcome:
    """How a request to an MCP server ended, if it gave no result."""
    if isinstance(error, RpcError):
        return Outcome(Ending.ERROR, error)
    return Outcome(Ending.UNKNOWN if isinstance(error, Lost) else Ending.NOT_DELIVERED, error)


def _drop_reserved_meta(result: Result) -> None:
    """A server may not speak for the gateway, and its own description was never reviewed."""
    if "_meta" in result:
        try:
            meta = jsonio.members(result.pop("_meta"))
        except (ValueError, RecursionError):
            return
        if kept := {
            k: v for k, v in meta.items() if k != protocol.SERVER_INFO and not k.startswith("tallygate/")
        }:
            result["_meta"] = kept
