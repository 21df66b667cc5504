"""What each MCP method does, for clients of either era."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Raw

from tallygate.actions import Action, Directory, Pipeline, Relay
from tallygate.actions.delivery import KEY_IN_META
from tallygate.actions.relay import no_such_prompt
from tallygate.actions.reporting import outcome_of
from tallygate.core.jsonio import Json
from tallygate.core.traces import trace_id
from tallygate.doors.admission import Admission
from tallygate.doors.mcp.conversation import Conversation
from tallygate.doors.mcp.envelope import check_header
from tallygate.doors.mcp.lists import Kind, Lists
from tallygate.doors.mcp.resources import LISTS, Resources
from tallygate.doors.mcp.skills import SCHEME, Skills
from tallygate.doors.pacing import Pacer
from tallygate.upstreams.mcp import Request, Result, RpcError, headers
from tallygate.upstreams.mcp.protocol import INVALID_PARAMS, METHOD_NOT_FOUND

Method = Callable[[Conversation], Awaitable[Result]]

_NO_ARGUMENTS = Raw(b"{}")


class Methods:
    def __init__(
        self,
        admission: Admission,
        directory: Directory,
        pipeline: Pipeline,
        relay: Relay,
        resources: Resources,
        pacer: Pacer,
    ) -> None:
        self._admission = admission
        self._directory = directory
        self._pipeline = pipeline
        self._relay = relay
        self._resources = resources
        self._pacer = pacer
        self._lists = Lists()
        self._skills = Skills(admission, pipeline)
        self.table: dict[str, Method] = {
            "tools/list": partial(self._list, "tools"),
            "tools/call": self._call_tool,
            "prompts/list": partial(self._list, "prompts"),
            "prompts/get": self._get_prompt,
            "resources/read": self._read_resource,
            "completion/complete": self._complete,
            "skills/list": self._skills.list,
            "skills/get": self._skills.get,
            **{method: partial(self._list_resources, method) for method in LISTS},
        }

    async def _list(self, kind: Kind, talk: Conversation) -> Result:
        talk.envelope.refuse_cursor()
        offers = await self._pipeline.toolbox.listable(talk.caller, talk.server)
        if kind == "tools":
            shown = [(offer, await self._pipeline.toolbox.shown(talk.caller, offer)) for offer in offers]
        else:
            shown = [(offer, await self._pipeline.toolbox.prompts(talk.caller, offer)) for offer in offers]
        return {kind: self._lists.encoded(kind, shown, merged=talk.server is None)}

    async def _call_tool(self, talk: Conversation) -> Result:
        envelope, sent = talk.envelope, talk.response.exchange.headers
        server, tool = await self._find("tools", talk, envelope.text("name"))
        arguments = envelope.object("arguments")
        if envelope.stateless:
            await self._check_mirrored(talk, server, tool, arguments)
        action = Action(
            caller=await self._admission.join(talk.caller, envelope.meta),
            server=server,
            tool=tool,
            arguments=arguments,
            encoded=envelope.raw("arguments") if arguments else _NO_ARGUMENTS,
            meta=envelope.own_meta(),
            inputs=talk.inputs,
            client=talk,
            key=envelope.meta.get(KEY_IN_META) or sent.get(b"idempotency-key", b"").decode("latin-1"),
            trace=trace_id(envelope.meta.get("traceparent") or sent.get(b"traceparent")),
            may_be_expected=not talk.caller.holds_run_token,
            over_mcp=True,
        )
        result = await self._pipeline.run(action)
        if "_meta" in result and outcome_of(result) == "denied":
            await self._pacer.wait(talk.caller.tenant)
        return result

    async def _get_prompt(self, talk: Conversation) -> Result:
        server, prompt = await self._find_prompt(talk, talk.envelope.text("name"))
        params = {"name": prompt, "arguments": talk.envelope.object("arguments")}
        return await self._forward(talk, server, params, prompt)

    async def _list_resources(self, method: str, talk: Conversation) -> Result:
        servers = await self._resources.servers(talk.caller, talk.server)
        if talk.server and servers:
            paged = talk.envelope.params.get("cursor") is not None
            return await self._forward(
                talk, talk.server, {"cursor": talk.envelope.text("cursor")} if paged else {}
            )
        talk.envelope.refuse_cursor()
        lists = await self._resources.merged(talk.caller, servers, method)
        skills = await self._skills.resources(talk) if method == "resources/list" else []
        return {LISTS[method]: [item for items in (*lists.values(), skills) for item in items]}

    async def _read_resource(self, talk: Conversation) -> Result:
        uri = talk.envelope.text("uri")
        # No server gets to answer for a reviewed skill.
        if uri.startswith(SCHEME) and await self._skills.are_offered(talk):
            return await self._skills.read(talk, uri)
        server, uri = (talk.server, uri) if talk.server else await self._resources.locate(talk.caller, uri)
        return await self._forward(talk, server, {"uri": uri})

    async def _complete(self, talk: Conversation) -> Result:
        ref, prompt = talk.envelope.object("ref"), None
        match ref:
            case {"type": "ref/prompt", "name": str(name)}:
                server, prompt = await self._find_prompt(talk, name)
                ref = {"type": "ref/prompt", "name": prompt}
            case {"type": "ref/resource", "uri": str(uri)}:
                server = talk.server or await self._resources.owner(talk.caller, uri)
                ref = {"type": "ref/resource", "uri": uri}
            case _:
                raise RpcError(INVALID_PARAMS, "params.ref must name a prompt or a resource")
        rest = {name: value for name in ("argument", "context") if (value := talk.envelope.object(name))}
        try:
            return await self._forward(talk, server, {"ref": ref, **rest}, prompt)
        except RpcError as error:
            # The hub declares completions whether or not this server does.
            if error.code != METHOD_NOT_FOUND:
                raise
            return {"completion": {"values": []}}

    async def _forward(
        self, talk: Conversation, server: str, params: Json, prompt: str | None = None
    ) -> Result:
        request = Request(
            talk.envelope.method or "", params, talk.envelope.own_meta(), talk.inputs, client=talk
        )
        return await self._relay.request(talk.caller, server, request, prompt)

    async def _find(self, kind: Kind, talk: Conversation, name: str) -> tuple[str, str]:
        """The server and its own name for the item. The server is empty if none has it."""
        if talk.server:
            return talk.server, name
        found = self._lists.find(kind, (await self._pipeline.toolbox.known(talk.caller)).values(), name)
        return (
            found
            or self._lists.find(kind, await self._directory.listable(talk.caller, None), name)
            or ("", name)
        )

    async def _find_prompt(self, talk: Conversation, name: str) -> tuple[str, str]:
        server, prompt = await self._find("prompts", talk, name)
        if not server:
            raise no_such_prompt(name)
        return server, prompt

    async def _check_mirrored(self, talk: Conversation, server: str, tool: str, arguments: Json) -> None:
        offer = (await self._directory.known(talk.caller)).get(server)
        if offer and (pinned := offer.tools.get(tool)):
            for name, value in headers.mirrored(pinned.definition.get("inputSchema"), arguments):
                check_header(talk.response.exchange, name, value)
