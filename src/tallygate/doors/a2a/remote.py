"""A remote agent behind the door. Each request to it is an action, whose result is its first event.

So a client that leaves a stream leaves no outcome unknown. Later events are screened as a tool's asides are.
"""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from functools import partial

import msgspec
from msgspec import Raw

from tallygate.actions import Action, Pipeline
from tallygate.actions.action import Outcome, parsed
from tallygate.actions.delegating.calls import Calls, Events, message_of, tool
from tallygate.actions.proposal import Tool
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock, jsonio
from tallygate.core.jsonio import Json
from tallygate.delegation import tasks
from tallygate.delegation.callbacks import Callbacks
from tallygate.delegation.peers import Peer
from tallygate.delegation.push import Listeners
from tallygate.delegation.remotes import SERVER
from tallygate.delegation.tasks import Shelf, Task, Thread
from tallygate.doors.a2a import errors
from tallygate.doors.a2a.agent import Stream
from tallygate.registry import Pinned
from tallygate.store import Transaction
from tallygate.upstreams.a2a.cards import Card
from tallygate.upstreams.a2a.protocol import PushConfig, Send
from tallygate.upstreams.mcp import Result, RpcError
from tallygate.upstreams.mcp.requests import Nobody


class _Echo(Nobody):
    async def ask(self, method: str, params: Json) -> Result:
        """Hands back what the pipeline let through."""
        return params


@dataclass(frozen=True)
class RemoteAgent:
    pipeline: Pipeline
    calls: Calls
    callbacks: Callbacks
    listeners: Listeners
    peer: Peer
    shelf: Shelf
    settings: TenantSettings
    trace: str | None

    async def card(self) -> Card:
        await self.calls.clear(self.shelf.caller, self.peer)
        return self.peer.card

    def send(self, thread: Thread, request: Send, *, streaming: bool) -> Stream:
        wanted, caller = request.configuration, self.shelf.caller

        async def begin(action: Action) -> Events:
            nonlocal thread
            await self.calls.clear(caller, self.peer, delegates=True)
            configuration = msgspec.to_builtins(wanted)
            if config := wanted.task_push_notification_config:
                # A callback can come before the answer does.
                await self.calls.writer.submit(caller.tenant, partial(self._prepare, thread, config))
                thread = thread._replace(stored=True)
                configuration["taskPushNotificationConfig"] = await self.callbacks.config(thread.task)
            params = message_of(action, self.peer, thread) | {"configuration": configuration}
            if request.metadata:
                params["metadata"] = request.metadata
            method = "SendStreamingMessage" if streaming else "SendMessage"
            return self.calls.events(caller, self.peer, method, params, thread)

        # Clients choose these ids, so one user's must not be in another's way.
        key = f"{self.shelf.owner}/{request.message.message_id}"
        return self._relay(
            self._action(self.peer.remote.name, _arguments(request), key), self._delegation, begin
        )

    def subscribe(self, task: Task) -> Stream:
        return self._about(task, "SubscribeToTask", {})

    async def get(self, task: Task, history_length: int | None) -> Json:
        return await self._task(
            task, "GetTask", {} if history_length is None else {"historyLength": history_length}
        )

    async def cancel(self, task: Task) -> Json:
        return await self._task(task, "CancelTask", {})

    async def listen(self, task: Task, config: PushConfig) -> PushConfig:
        method, caller = "CreateTaskPushNotificationConfig", self.shelf.caller
        await self.pipeline.toolbox.directory.check_switches(caller, SERVER)
        await self.calls.clear(caller, self.peer)
        params = await self.callbacks.config(task) | {"taskId": task.their_task}
        try:
            async with aclosing(self.calls.ask(caller, self.peer, method, params, task)) as answers:
                await anext(answers)
        except RpcError as error:
            # Its words have not been through the guard.
            raise RpcError(error.code, "the agent did not take the push config") from None
        return await self.calls.writer.submit(
            caller.tenant, partial(self.listeners.add, self.shelf, task, config)
        )

    def _prepare(self, thread: Thread, config: PushConfig, tx: Transaction) -> None:
        if not thread.stored:
            tasks.add(thread.task, tx)
        self.listeners.add(self.shelf, thread.task, config, tx)

    async def _task(self, task: Task, method: str, more: Json) -> Json:
        async with aclosing(self._about(task, method, more)) as events:
            found: Json = (await anext(events))["task"]
        return found

    def _about(self, task: Task, method: str, more: Json) -> Stream:
        caller = self.shelf.caller

        async def begin(_: Action) -> Events:
            await self.calls.clear(caller, self.peer)
            params = {"id": task.their_task, **more}
            return self.calls.events(caller, self.peer, method, params, Thread(task, True, []))

        # With the time in it, polling is not taken for a run that repeats itself.
        arguments = {"task_id": task.id, "at": clock.now()}
        return self._relay(self._action(f"{self.peer.remote.name}:{method}", arguments), self._inquiry, begin)

    def _action(self, name: str, arguments: Json, key: str | None = None) -> Action:
        return Action(
            caller=self.shelf.caller,
            server=SERVER,
            tool=name,
            arguments=arguments,
            encoded=Raw(jsonio.encode(arguments)),
            client=_Echo(),
            key=key,
            trace=self.trace,
        )

    def _delegation(self, execute: Callable[[Action], Awaitable[Outcome]]) -> Tool:
        return tool(self.peer, self.settings, {"name": self.peer.remote.name}, execute)

    def _inquiry(self, execute: Callable[[Action], Awaitable[Outcome]]) -> Tool:
        """It sends nothing but an id. A cancel counts as one, so that it works while writes are stopped."""
        sending = self._delegation(execute)
        contract = Contract(effect="read", outbound=False, data_class=sending.contract.data_class)
        return Tool(Pinned(sending.pinned.definition, sending.pinned.digest, contract), execute)

    async def _relay(
        self,
        action: Action,
        as_tool: Callable[[Callable[[Action], Awaitable[Outcome]]], Tool],
        begin: Callable[[Action], Awaitable[Events]],
    ) -> Stream:
        under_way: list[tuple[Action, Events]] = []

        async def first(checked: Action) -> Result:
            events = await closing.enter_async_context(aclosing(await begin(checked)))
            under_way[:] = [(checked, events)]
            event = await anext(events)
            said = [{"type": "text", "text": part.text} for part in event.parts if isinstance(part.text, str)]
            return {
                "content": said if self.settings.guard.judge else [],
                "structuredContent": msgspec.to_builtins(event),
            }

        def execute(checked: Action) -> Awaitable[Outcome]:
            return self.calls.outcome(checked, self.peer, first(checked), _failure)

        async with AsyncExitStack() as closing:
            answer = _answer(await self.pipeline.run(action, as_tool(execute)))
            if not under_way:
                yield await self._brought_up_to_date(answer)
                return
            yield answer
            [(checked, events)] = under_way
            try:
                async for event in events:
                    yield await checked.client.ask("event", msgspec.to_builtins(event))
            except RpcError as error:
                said = await checked.client.ask("error", {"message": error.message})
                raise RpcError(error.code, said["message"]) from None

    async def _brought_up_to_date(self, replayed: Json) -> Json:
        """A message that is sent again gets its task as that is now."""
        task_id = replayed.get("task", {}).get("id") or replayed.get("statusUpdate", {}).get("taskId")
        if not task_id:
            return replayed
        task = await self.calls.database.read(partial(self.shelf.get, task_id=task_id))
        return {"task": await self.get(task, None)}


def _arguments(request: Send) -> Json:
    """All that the client chose and the agent will see. One plain text is spelled as at the hub."""
    message = request.message
    parts = msgspec.to_builtins(message.parts)
    arguments = {
        "task_id": message.task_id,
        "context_id": message.context_id,
        "reference_task_ids": message.reference_task_ids,
        "metadata": message.metadata,
        "request_metadata": request.metadata,
        "accepted_output_modes": request.configuration.accepted_output_modes,
    }
    plain = len(parts) == 1 and parts[0].keys() == {"text"}
    return (parts[0] if plain else {"parts": parts}) | {name: v for name, v in arguments.items() if v}


def _failure(error: RpcError) -> Result:
    return {"content": [], "structuredContent": {"error": error.body()}}


def _answer(result: Result) -> Json:
    if isinstance(result.get("content"), Raw):
        result = parsed(result)
    match result.get("structuredContent"):
        case {"error": {"code": int(code), "message": str(message)}}:
            raise RpcError(code, message)
        case dict(event) if event and all(isinstance(member, dict) for member in event.values()):
            return event
    raise errors.of_result(result)
