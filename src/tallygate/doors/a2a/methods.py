"""The protocol's methods. Each id in a request is checked against its owner before any agent sees it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.delegation import push
from tallygate.delegation.tasks import Task, Thread
from tallygate.doors.a2a.agent import Agent, Stream
from tallygate.store import Database
from tallygate.upstreams.a2a import protocol
from tallygate.upstreams.a2a.protocol import TERMINAL, Id, PushConfig, Send, Shape, State
from tallygate.upstreams.mcp import RpcError

S = TypeVar("S")

STREAMING = frozenset({"SendStreamingMessage", "SubscribeToTask"})
MAX_PAGE = 100
#: Of the tasks that a list has to ask the agent about.
_AT_ONCE = 10
_OPEN = [state.value for state in State if state not in TERMINAL]


class _Named(Shape):
    id: Id
    history_length: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None


class _Listener(Shape):
    task_id: Id
    id: Id = ""


class _Listing(Shape):
    context_id: Id = ""
    status: State = State.UNSPECIFIED
    page_size: Annotated[int, Meta(ge=1, le=MAX_PAGE)] = 50
    page_token: Annotated[str, Meta(pattern=r"\A([0-9]{1,15}\.[a-z0-9_]{1,100})?\Z")] = ""
    history_length: Annotated[int, Meta(ge=0, le=2**31 - 1)] = 0
    status_timestamp_after: datetime | None = None
    include_artifacts: bool = False


@dataclass(frozen=True)
class Methods:
    database: Database
    listeners: push.Listeners
    agent: Agent
    settings: TenantSettings

    async def stream(self, method: str, params: Any) -> Stream:
        if not (await self.agent.card()).capabilities.streaming:
            raise Refusal("this agent does not stream", code="unsupported_operation")
        if method == "SubscribeToTask":
            return self.agent.subscribe(await self._task(_read(params, _Named).id))
        return self.agent.send(*await self._message(params), streaming=True)

    def call(self, method: str, params: Any) -> Awaitable[object]:
        handlers: dict[str, Callable[[Any], Awaitable[object]]] = {
            "SendMessage": self._send,
            "GetTask": self._get,
            "ListTasks": self._list,
            "CancelTask": self._cancel,
            "CreateTaskPushNotificationConfig": self._listen,
            "GetTaskPushNotificationConfig": self._listener,
            "ListTaskPushNotificationConfigs": self._listeners,
            "DeleteTaskPushNotificationConfig": self._unlisten,
        }
        if method == "GetExtendedAgentCard":
            raise Refusal("only the card that was reviewed is served", code="no_extended_card")
        if method not in handlers:
            raise Refusal(f"A2A 1.0 has no method {quoted(method)}", code="unknown_method")
        return handlers[method](params)

    async def _send(self, params: Any) -> Json:
        async with aclosing(self.agent.send(*await self._message(params), streaming=False)) as events:
            return await anext(events)

    async def _get(self, params: Any) -> Json:
        asked = _read(params, _Named)
        return await self.agent.get(await self._task(asked.id), asked.history_length)

    async def _cancel(self, params: Any) -> Json:
        return await self.agent.cancel(await self._task(_read(params, _Named).id))

    async def _list(self, params: Any) -> Json:
        """From the gateway's own record, since the agent's list would hold other owners' tasks."""
        asked, turns = _read(params, _Listing), asyncio.Semaphore(_AT_ONCE)
        page = partial(self.agent.shelf.page, context=asked.context_id)

        async def shown(task: Task, ask: bool) -> Json:
            with suppress(RpcError, Refusal):
                if ask:
                    async with turns:
                        found = await self.agent.get(task, asked.history_length)
                    return {k: v for k, v in found.items() if asked.include_artifacts or k != "artifacts"}
            return {"id": task.id, "contextId": task.context, "status": task.status}

        if not asked.page_token:
            unsettled, _ = await self.database.read(partial(page, limit=asked.page_size, states=_OPEN))
            await asyncio.gather(*(shown(task, True) for task in unsettled))
        moment, _, last = asked.page_token.partition(".")
        found, total = await self.database.read(
            partial(
                page,
                limit=asked.page_size + 1,
                states=[] if asked.status is State.UNSPECIFIED else [asked.status.value],
                since=clock.from_datetime(after) if (after := asked.status_timestamp_after) else 0,
                before=(int(moment), last) if last else None,
            )
        )
        some, in_full = found[: asked.page_size], bool(asked.include_artifacts or asked.history_length)
        return {
            "tasks": await asyncio.gather(*(shown(task, in_full) for task in some)),
            "nextPageToken": f"{some[-1].updated_at}.{some[-1].id}" if found != some else "",
            "pageSize": asked.page_size,
            "totalSize": total,
        }

    async def _listen(self, params: Any) -> PushConfig:
        config = _read(params, PushConfig)
        task = await self._task(config.task_id)
        await self._vet(config)
        return _without_secrets(await self.agent.listen(task, config))

    async def _listener(self, params: Any) -> PushConfig:
        asked = _read(params, _Listener)
        task = await self._task(asked.task_id)
        return _without_secrets(await self.database.read(lambda db: self.listeners.named(db, task, asked.id)))

    async def _listeners(self, params: Any) -> Json:
        task = await self._task(_read(params, _Listener).task_id)
        configs = await self.database.read(partial(self.listeners.of, task=task))
        return {"configs": list(map(_without_secrets, configs))}

    async def _unlisten(self, params: Any) -> Json:
        asked, caller = _read(params, _Listener), self.agent.shelf.caller
        task = await self._task(asked.task_id)
        await self.database.write(caller.tenant, partial(self.listeners.remove, caller, task, asked.id))
        return {}

    async def _message(self, params: Any) -> tuple[Thread, Send]:
        request = _read(params, Send)
        message = request.message
        if not (message.message_id and message.parts):
            raise Refusal("a message needs a messageId and at least one part", code="invalid_params")
        if config := request.configuration.task_push_notification_config:
            await self._vet(config)
        ids = message.task_id, message.context_id, message.reference_task_ids
        return await self.agent.shelf.thread(self.database, *ids), request

    async def _vet(self, config: PushConfig) -> None:
        if not (await self.agent.card()).capabilities.push_notifications:
            raise Refusal("this agent sends no push notifications", code="push_not_supported")
        push.vet(self.agent.shelf.caller, self.settings, config)

    async def _task(self, task_id: str) -> Task:
        return await self.database.read(partial(self.agent.shelf.get, task_id=task_id))


def _read(params: Any, shape: type[S]) -> S:
    try:
        return protocol.read(params, shape)
    except msgspec.ValidationError as error:
        raise Refusal(f"the params do not fit: {str(error)[:200]}", code="invalid_params") from None


def _without_secrets(config: PushConfig) -> PushConfig:
    """A model that holds the same user's run token must not read the receiver's credentials."""
    return PushConfig(config.url, config.id, config.task_id)
