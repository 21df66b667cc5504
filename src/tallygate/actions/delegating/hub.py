"""The hub's `remote` server, with one tool for each approved agent. A call waits for the agent's answer."""

from contextlib import aclosing
from functools import partial
from urllib.parse import quote

from tallygate.actions.action import Action, Outcome
from tallygate.actions.builtins import Builtin, always
from tallygate.actions.delegating.calls import Calls, message_of, tool
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.delegation.peers import Peer
from tallygate.delegation.remotes import SERVER
from tallygate.upstreams.a2a.protocol import MAX_REFERENCES, Event, Part, State
from tallygate.upstreams.mcp import Result

MAX_DESCRIPTION_CHARACTERS = 4000
_FAILURES = (State.FAILED, State.REJECTED, State.CANCELED)
_SCHEMA = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "minLength": 1, "description": "What to ask of the agent."},
        "task_id": {"type": "string", "description": "A task that is waiting for this input."},
        "context_id": {"type": "string", "description": "An earlier conversation to go on with."},
        "reference_task_ids": {"type": "array", "items": {"type": "string"}, "maxItems": MAX_REFERENCES},
    },
    "required": ["text"],
    "additionalProperties": False,
}


class RemoteTools:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        #: By tenant: the last server that was built, and what it was built from.
        self._built: dict[str, tuple[tuple[Peer, ...], TenantSettings, Builtin]] = {}

    async def of(self, caller: Caller) -> Builtin | None:
        peers = await self._calls.peers.every(caller)
        if not peers:
            return None
        settings, built = (
            (await self._calls.tenants.active(caller.tenant)).settings,
            self._built.get(caller.tenant),
        )
        if not (built and built[0] == peers and built[1] is settings):
            tools = {
                peer.remote.name: tool(peer, settings, _definition(peer), partial(self._execute, peer))
                for peer in peers
            }
            built = self._built[caller.tenant] = peers, settings, Builtin(SERVER, always, tools)
        return built[2]

    async def _execute(self, peer: Peer, action: Action) -> Outcome:
        work = self._send(peer, action)
        return await self._calls.outcome(
            action, peer, work, lambda error: {"content": [_text(error.message)]}
        )

    async def _send(self, peer: Peer, action: Action) -> Result:
        calls, caller = self._calls, action.caller
        shelf, given = await calls.shelf(caller, peer), action.arguments.get
        ids = given("task_id", ""), given("context_id", ""), given("reference_task_ids", ())
        thread = await shelf.thread(calls.database, *ids)
        await calls.clear(caller, peer, delegates=True)
        params = message_of(action, peer, thread) | {"configuration": {"historyLength": 0}}
        async with aclosing(calls.events(caller, peer, "SendMessage", params, thread)) as events:
            event = await anext(events)
        failed = event.status is not None and event.status.state in _FAILURES
        return {"content": [*map(_block, event.parts), _text(_standing(event))], "isError": failed}


def _definition(peer: Peer) -> Json:
    card = peer.card
    skills = (f"- {skill.name}: {skill.description}" for skill in card.skills)
    description = "\n".join([f"Asks the remote agent {card.name}. {card.description}", *skills])
    return {
        "name": peer.remote.name,
        "description": description[:MAX_DESCRIPTION_CHARACTERS],
        "inputSchema": _SCHEMA,
    }


def _block(part: Part) -> Json:
    """A file's URL stays text: a client may fetch a resource link without being asked."""
    if isinstance(part.text, str):
        return _text(part.text)
    if isinstance(part.url, str):
        return _text(f"A file that was not fetched: {part.filename} {part.url}")
    if isinstance(part.raw, str):
        kind = part.media_type or "application/octet-stream"
        uri = f"a2a:{quote(part.filename or 'file', safe='')}"
        return {"type": "resource", "resource": {"uri": uri, "mimeType": kind, "blob": part.raw}}
    return _text(jsonio.encode(part.data).decode())


def _standing(event: Event) -> str:
    task_id, context_id = event.ids
    state = event.status and event.status.state.name.lower()
    standing = {"state": state, "task_id": task_id, "context_id": context_id}
    return jsonio.encode({name: value for name, value in standing.items() if value}).decode()


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
