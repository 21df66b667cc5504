"""Makes the requests of an action that has passed its checks, and keeps the record of its task."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate.actions.action import Action, Ending, Outcome
from tallygate.actions.delegating import seams
from tallygate.actions.delivery import KEY_IN_META
from tallygate.actions.proposal import Tool
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, OverLimit, Refusal, Unavailable
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.delegation import tasks
from tallygate.delegation.peers import Peer, Peers
from tallygate.delegation.remotes import SERVER
from tallygate.delegation.tasks import Shelf, Task, Thread
from tallygate.guard.channels import channel_of, data_checks
from tallygate.identity import Tenants
from tallygate.policy import Point
from tallygate.registry import Pinned, digest_of
from tallygate.store import Database, Writer
from tallygate.switches import Kind, Stopped, Switchboard
from tallygate.upstreams.a2a import protocol
from tallygate.upstreams.a2a.client import Client
from tallygate.upstreams.a2a.protocol import Event
from tallygate.upstreams.mcp import Lost, Result, RpcError
from tallygate.upstreams.mcp.protocol import INTERNAL_ERROR

Events = AsyncGenerator[Event]
#: These answer with a bare task, and the others with events.
_ABOUT_A_TASK = ("GetTask", "CancelTask")


def tool(
    peer: Peer, settings: TenantSettings, definition: Json, execute: Callable[[Action], Awaitable[Outcome]]
) -> Tool:
    """For a message. Whatever the agent answers is untrusted."""
    spec, clearance = peer.remote.spec, settings.a2a.clearance_of(peer.remote.spec)
    contract = Contract(
        effect=spec.effect,
        approval=spec.approval,
        allow=spec.allow,
        outbound=True,
        clearance=clearance,
        data_class=spec.data_class or clearance,
        limits=spec.limits,
    )
    digest = digest_of([peer.version.digest, definition, contract.model_dump_json()])
    source = (Kind.REMOTE, peer.remote.name, peer.version)
    return Tool(Pinned(definition, digest, contract), execute, Point.DELEGATION, source=source)


def check_peer(peer: Peer, stopped: Stopped) -> None:
    stopped.check_tool(SERVER, peer.remote.name)
    stopped.check_version(Kind.REMOTE, peer.remote.name, peer.version)


def message_of(action: Action, peer: Peer, thread: Thread) -> Json:
    """The parameters of a send: the arguments that were checked, under the agent's own ids."""
    arguments, task = action.arguments, thread.task
    message = {
        "messageId": new_id("msg") if peer.remote.spec.effect == "read" else action.meta[KEY_IN_META],
        "role": "ROLE_USER",
        "parts": [
            *([{"text": arguments["text"]}] if "text" in arguments else []),
            *arguments.get("parts", ()),
        ],
        "taskId": task.their_task,
        "contextId": task.their_context,
        "referenceTaskIds": thread.references,
        "metadata": arguments.get("metadata"),
    }
    return {"message": {name: value for name, value in message.items() if value}}


@dataclass(frozen=True)
class Calls:
    peers: Peers
    client: Client
    tenants: Tenants
    switches: Switchboard
    database: Database
    writer: Writer

    async def shelf(self, caller: Caller, peer: Peer) -> Shelf:
        days = (await self.tenants.active(caller.tenant)).settings.keep_days
        return Shelf(caller, peer.remote.name, tasks.owner_of(caller), days)

    async def clear(self, caller: Caller, peer: Peer, *, delegates: bool = False) -> None:
        """What the pipeline does not know to check: the agent's own switch, the depth and the card."""
        check_peer(peer, await self.switches.of(caller.tenant))
        most = (await self.tenants.active(caller.tenant)).settings.run_limits.depth
        if delegates and caller.depth >= most:
            raise Forbidden(f"work can be delegated only {most} levels deep", code="delegation_too_deep")
        await self.peers.check(peer)

    def ask(self, caller: Caller, peer: Peer, method: str, params: Json, task: Task) -> AsyncGenerator[Json]:
        if tenant := peer.card.interface.tenant:
            params = {**params, "tenant": tenant}
        deeper = replace(caller, depth=caller.depth + 1)
        return self.client.ask(peer.target, deeper, method, params, task.their_task or None)

    async def events(self, caller: Caller, peer: Peer, method: str, params: Json, thread: Thread) -> Events:
        """Each has the gateway's ids, and what it says of the task is on record before it is given."""
        guard = (await self.tenants.active(caller.tenant)).settings.guard
        checks = data_checks(channel_of(guard, caller.agent).results) if guard.detectors else []
        recorded = self._recorded(caller, peer, method, params, thread)
        async with aclosing(seams.mended(recorded, checks) if checks else recorded) as events:
            async for event in events:
                yield event

    async def _recorded(
        self, caller: Caller, peer: Peer, method: str, params: Json, thread: Thread
    ) -> Events:
        task, stored = thread.task, thread.stored
        async with aclosing(self.ask(caller, peer, method, params, task)) as results:
            async for result in results:
                event = protocol.event_of({"task": result} if method in _ABOUT_A_TASK else result)
                seen = _after(task, event)
                if seen != task or not stored:
                    await self._record(seen, stored)
                    task, stored = seen, True
                event.adopt(task.id if task.their_task else "", task.context)
                yield event

    async def outcome(
        self, action: Action, peer: Peer, work: Awaitable[Result], failed: Callable[[RpcError], Result]
    ) -> Outcome:
        try:
            outcome = Outcome(Ending.OK, await work)
        except RpcError as error:
            outcome = Outcome(Ending.ERROR, failed(error) | {"isError": True})
            if error.code == INTERNAL_ERROR and peer.remote.spec.effect == "irreversible":
                outcome = Outcome(Ending.UNKNOWN, Lost("the agent failed while it was at work"))
        except Lost as lost:
            outcome = Outcome(Ending.UNKNOWN, lost)
        except Refusal as refusal:
            return Outcome(Ending.NOT_DELIVERED, refusal)
        bad = outcome.ending is not Ending.OK
        await self.peers.releases.count_use(action.caller, peer.remote.name, peer.version, failed=bad)
        return outcome

    async def _record(self, task: Task, stored: bool) -> None:
        try:
            await self.writer.submit(task.tenant, partial(tasks.advance if stored else tasks.add, task))
        except (Unavailable, OverLimit):
            raise Lost("the agent answered, but its task could not be recorded") from None


def _after(task: Task, event: Event) -> Task:
    their_task, their_context = event.ids
    if task.their_task and their_task not in ("", task.their_task):
        raise Lost("the agent answered about another task", code="invalid_agent_response")
    return task._replace(
        their_task=task.their_task or their_task,
        their_context=task.their_context or their_context,
        state=event.status.state.value if event.status else task.state,
    )
