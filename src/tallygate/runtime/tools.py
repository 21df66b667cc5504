"""The tools of a step, and calls of them through the pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from msgspec import Raw, structs

from tallygate.actions import Action, Pipeline, may_use, replies
from tallygate.actions.action import OUTCOME, parsed
from tallygate.actions.names import merged_name
from tallygate.config.agents import Step
from tallygate.core import jsonio, results
from tallygate.core.callers import Caller
from tallygate.core.errors import NotFound, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.doors.mcp.lists import Lists
from tallygate.runtime.events import Call
from tallygate.runtime.speech import Offered
from tallygate.upstreams.mcp import RpcError
from tallygate.upstreams.mcp.requests import Nobody

#: A model is given no more of one result.
MAX_RESULT_CHARACTERS = 500_000


def in_step(caller: Caller, step: Step) -> Caller:
    """With only what both the step and the credential allow. The pipeline refuses the rest."""
    of_step = structs.replace(caller, tools=frozenset(step.tools))
    both = {*_allowed(caller, step.tools), *_allowed(of_step, caller.tools or ())}
    return structs.replace(caller, tools=frozenset(both))


def _allowed(caller: Caller, entries: Iterable[str]) -> Iterable[str]:
    return (entry for entry in entries if may_use(caller, *entry.split("/", 1)))


@dataclass(frozen=True)
class Tools:
    pipeline: Pipeline
    lists: Lists

    async def offered(self, caller: Caller) -> list[Offered]:
        """Raises if one is gone: an agent that went on without it would have to improvise."""
        toolbox, entries = self.pipeline.toolbox, sorted(caller.tools or ())
        offered: list[Offered] = []
        there: set[str] = set()
        for server in sorted({entry.partition("/")[0] for entry in entries}):
            for offer in await toolbox.listable(caller, server):
                there.update(entry for name in offer.tools for entry in (server, f"{server}/{name}"))
                shown = await toolbox.shown(caller, offer)
                offered += (_offered(server, name, tool.definition) for name, tool in shown.items())
        if gone := [entry for entry in entries if entry not in there]:
            raise NotFound(
                f"{quoted(gone[0])} is not on offer",
                code="tool_withdrawn",
                hint="it is stopped, removed, changed or not yet reviewed",
            )
        return offered

    async def named(self, caller: Caller, calls: list[Call]) -> list[Call]:
        offers = (await self.pipeline.toolbox.known(caller)).values() if calls else ()
        found = (self.lists.find("tools", offers, call.name) for call in calls)
        return [replace(call, tool=tool and "/".join(tool)) for call, tool in zip(calls, found, strict=True)]

    async def call(self, caller: Caller, call: Call, key: str) -> tuple[str, Json]:
        """The text for the model, and the outcome, which always has a `status`."""
        server, _, tool = (call.tool or f"/{call.name}").partition("/")
        encoded = call.arguments.encode()
        try:
            arguments = jsonio.parse_object(encoded, "the text of the arguments")
        except Refusal as refusal:
            result = replies.denied(Refusal(refusal.message, code="invalid_arguments"))
        else:
            action = Action(
                caller=caller,
                server=server,
                tool=tool,
                arguments=arguments,
                encoded=Raw(encoded),
                client=Nobody(),
                key=key,
            )
            try:
                result = await self.pipeline.run(action)
            except RpcError as error:
                return _bounded(error.message), {"status": "error"}
        content = parsed(result)
        outcome = content.get("_meta", {}).get(OUTCOME)
        return _bounded(_text(content)), outcome or {"status": "error" if content.get("isError") else "ok"}


def _offered(server: str, name: str, definition: Json) -> Offered:
    schema = definition.get("inputSchema") or {"type": "object"}
    return Offered(merged_name(server, name), definition.get("description") or "", schema)


def _text(result: Json) -> str:
    """Flow knows a result by this very text, so nothing is added to it."""
    if texts := results.texts(result):
        return "\n".join(texts)
    if (data := result.get("structuredContent")) is not None:
        return jsonio.encode(data).decode()
    return "[The result has no text.]" if result.get("content") else ""


def _bounded(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return text
    return f"{text[:MAX_RESULT_CHARACTERS]}\n[The rest of the result is left out.]"
