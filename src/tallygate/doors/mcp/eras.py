"""The methods that only one era has: greetings, settings and subscriptions."""

from contextlib import suppress

from tallygate.actions import Relay
from tallygate.actions.toolbox import Toolbox
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.doors.mcp import skills
from tallygate.doors.mcp.conversation import Conversation
from tallygate.doors.mcp.envelope import Envelope, check_log_level
from tallygate.doors.mcp.listening import LISTS, Interest, Listener
from tallygate.doors.mcp.methods import Method
from tallygate.doors.mcp.outlets import Response
from tallygate.doors.mcp.resources import Resources
from tallygate.doors.mcp.sessions import Sessions, check_subscriptions
from tallygate.upstreams.mcp import Result, RpcError, protocol
from tallygate.upstreams.mcp.audience import in_session
from tallygate.upstreams.mcp.protocol import IDENTITY, INVALID_PARAMS, SESSION_BASED, STATELESS

SESSION_HEADER = b"mcp-session-id"

#: The same for every server, so that a greeting needs no upstream and stays true after a review.
_CAPABILITIES = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"listChanged": True, "subscribe": True},
    "completions": {},
    "logging": {},
}
_WITH_SKILLS = {**_CAPABILITIES, "extensions": {skills.EXTENSION: {}}}


class Eras:
    def __init__(
        self,
        admission: Admission,
        toolbox: Toolbox,
        relay: Relay,
        resources: Resources,
        sessions: Sessions,
    ) -> None:
        self._admission = admission
        self._toolbox = toolbox
        self._directory = toolbox.directory
        self._relay = relay
        self._resources = resources
        self._sessions = sessions
        self._listeners: set[Listener] = set()
        self.stateless: dict[str, Method] = {
            "server/discover": self._discover,
            "subscriptions/listen": self._listen,
        }
        self.session_based: dict[str, Method] = {
            "ping": self._ping,
            "logging/setLevel": self._set_level,
            "resources/subscribe": self._subscribe,
            "resources/unsubscribe": self._unsubscribe,
        }

    async def initialize(self, caller: Caller, server: str | None, envelope: Envelope) -> tuple[Result, str]:
        """The result, and the new session's id."""
        asked = envelope.params.get("protocolVersion")
        version = asked if asked in SESSION_BASED else SESSION_BASED[0]
        session = self._sessions.begin(caller, server, envelope.object("capabilities"), version)
        return {
            "protocolVersion": version,
            "serverInfo": IDENTITY,
            **await self._greeting(caller, server),
        }, session

    async def stream(self, server: str | None, response: Response) -> None:
        """A session's GET."""
        headers = response.exchange.headers

        async def review() -> Interest:
            caller = await self._admission.admit(headers, Scope.MCP)
            session = await self._sessions.find(caller, server, headers[SESSION_HEADER])
            state = session.state
            return Interest(in_session(caller, session.id), LISTS, state.subscriptions, state.log_level)

        await self._keep_listening(Listener(self._toolbox, server, response, review))
        await response.finish(200, b"")

    def stop_listening(self) -> None:
        """These streams never end by themselves, and would hold up a shutdown. Clients reconnect."""
        for listener in self._listeners:
            listener.stop()

    async def _discover(self, talk: Conversation) -> Result:
        greeting = await self._greeting(talk.caller, talk.server)
        return {"supportedVersions": [STATELESS], "_meta": {protocol.SERVER_INFO: IDENTITY}, **greeting}

    async def _greeting(self, caller: Caller, server: str | None) -> Result:
        """Instructions are the pinned copy, and need no fresh reading. One starts for the next list."""
        texts = []
        for offer in await self._directory.reachable(caller, server):
            if not (link := self._directory.links.use(offer.server)).fresh:
                link.start_reading()
            if offer.instructions:
                texts.append(
                    offer.instructions if server else f"# {offer.server.name}\n\n{offer.instructions}"
                )
        offered = _WITH_SKILLS if await skills.are_offered(self._toolbox, caller, server) else _CAPABILITIES
        return {"capabilities": offered, **({"instructions": "\n\n".join(texts)} if texts else {})}

    async def _listen(self, talk: Conversation) -> Result:
        wanted = talk.envelope.object("notifications")
        uris = wanted.get("resourceSubscriptions") or []
        if not (isinstance(uris, list) and all(isinstance(uri, str) for uri in uris)):
            raise RpcError(INVALID_PARAMS, "resourceSubscriptions must be a list of URIs")
        check_subscriptions(uris)
        lists = tuple(kind for kind in LISTS if wanted.get(f"{kind}ListChanged"))
        subscriptions = {}
        for uri in uris:
            # The acknowledgement tells the client which of them it got.
            with suppress(RpcError):
                subscriptions[uri] = await self._subscribe_upstream(talk, uri)
        granted: Json = {f"{kind}ListChanged": True for kind in lists}
        if subscriptions:
            granted["resourceSubscriptions"] = list(subscriptions)

        async def review() -> Interest:
            caller = await self._admission.admit(talk.response.exchange.headers, Scope.MCP)
            return Interest(caller, lists, subscriptions)

        id = talk.envelope.request_id
        await self._keep_listening(Listener(self._toolbox, talk.server, talk.response, review, id), granted)
        return {"_meta": {protocol.SUBSCRIPTION: id}}

    async def _keep_listening(self, listener: Listener, granted: Json | None = None) -> None:
        await listener.start()
        if granted is not None:
            listener.send("notifications/subscriptions/acknowledged", {"notifications": granted})
        self._listeners.add(listener)
        try:
            await listener.run()
        finally:
            self._listeners.remove(listener)

    async def _ping(self, talk: Conversation) -> Result:
        return {}

    async def _set_level(self, talk: Conversation) -> Result:
        check_log_level(level := talk.envelope.text("level"))
        await self._sessions.set_level(talk.caller, talk.session, level)
        return {}

    async def _subscribe(self, talk: Conversation) -> Result:
        uri = talk.envelope.text("uri")
        check_subscriptions([*talk.session.state.subscriptions, uri])
        await self._sessions.subscribe(
            talk.caller, talk.session, uri, await self._subscribe_upstream(talk, uri)
        )
        return {}

    async def _unsubscribe(self, talk: Conversation) -> Result:
        uri = talk.envelope.text("uri")
        if server := talk.session.state.subscriptions.get(uri):
            await self._sessions.unsubscribe(talk.caller, talk.session, uri)
            for offer in await self._directory.reachable(talk.caller, server):
                with suppress(Refusal, RpcError):
                    await self._directory.links.use(offer.server).upstream.unsubscribe(talk.caller, uri)
        return {}

    async def _subscribe_upstream(self, talk: Conversation, uri: str) -> str:
        server = talk.server or await self._resources.owner(talk.caller, uri)
        await self._relay.subscribe(talk.caller, server, uri)
        return server
