"""A hosted agent as an A2A caller meets it.

The sender is an agent, so the run counts as delegated: its input is untrusted and vouches for nothing.
"""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Conflict, Forbidden, Refusal
from tallygate.core.jsonio import Json
from tallygate.delegation import remotes, tasks
from tallygate.delegation.push import Listeners
from tallygate.delegation.tasks import Shelf, Task, Thread
from tallygate.doors.a2a.agent import Stream
from tallygate.flow import Flow
from tallygate.guard import Guard
from tallygate.registry import Version
from tallygate.runs import NewRun
from tallygate.runs import records as runs
from tallygate.runtime import catalog, records
from tallygate.runtime.a2a.watching import POLL_SECONDS, Watch
from tallygate.runtime.desk import Desk
from tallygate.store import Database, Secrets, Transaction
from tallygate.upstreams.a2a.cards import Capabilities, Card, Skill
from tallygate.upstreams.a2a.protocol import TERMINAL, Part, PushConfig, Send, State

#: After this, a message that waits for its reply gets the task as it stands.
MAX_WAIT_SECONDS = 600
_FIRST_LOOK_SECONDS = 0.02
_SOURCE = "a message over A2A"
_TEXT = ("text/plain",)


@dataclass(frozen=True)
class Offered:
    database: Database
    desk: Desk
    watch: Watch
    flow: Flow
    guard: Guard
    secrets: Secrets
    listeners: Listeners

    async def agent(self, caller: Caller, settings: TenantSettings, name: str) -> "HostedAgent":
        if Scope.RUNS not in caller.scopes:
            raise Forbidden(f"this credential does not have the scope '{Scope.RUNS}'", code="missing_scope")
        # A run's labels are shared only with the run that began it, so no other may hear or tell it anything.
        owner = f"{tasks.owner_of(caller)}/{caller.credential}/{caller.run or ''}"
        return HostedAgent(self, Shelf(caller, f"hosted/{name}", owner, settings.keep_days), settings, name)


@dataclass(frozen=True)
class HostedAgent:
    offered: Offered
    shelf: Shelf
    settings: TenantSettings
    name: str

    async def card(self) -> Card:
        """It has the approved version's description, and nothing of the agent's instructions or tools."""
        name, version = self.name, await self.offered.database.read(self._version)
        description = version.content.get("description", name)
        return Card(
            name=name,
            description=description,
            version=str(version.number),
            capabilities=Capabilities(streaming=True, push_notifications=True),
            default_input_modes=(*_TEXT, "application/json"),
            default_output_modes=_TEXT,
            skills=(Skill(name, name, description, (name,)),),
        )

    async def send(self, thread: Thread, request: Send, *, streaming: bool) -> Stream:
        caller, offered = self.shelf.caller, self.offered
        if thread.stored:
            hint = "send it with the contextId alone"
            raise Refusal(
                "a task of this agent takes no further message", code="unsupported_operation", hint=hint
            )
        text = "\n\n".join(map(_text, request.message.parts))
        injection = await offered.guard.injection_in(caller, self.settings, [text])
        task = await offered.database.write(
            caller.tenant, partial(self._begin, thread.task, request, text, injection)
        )
        if streaming:
            async with aclosing(self._follow(task)) as events:
                async for event in events:
                    yield event
            return
        if not request.configuration.return_immediately:
            with suppress(TimeoutError):
                async with asyncio.timeout(MAX_WAIT_SECONDS), aclosing(self._looks(task)) as looks:
                    async for _ in looks:
                        pass
        yield {"task": await offered.watch.look(task)}

    def subscribe(self, task: Task) -> Stream:
        if task.ended:
            raise Refusal("this task has ended", code="unsupported_operation")
        return self._follow(task, through_waits=True)

    async def get(self, task: Task, history_length: int | None) -> Json:
        return await self.offered.watch.look(task)

    async def cancel(self, task: Task) -> Json:
        """It ends the run, and so the context."""
        caller, offered = self.shelf.caller, self.offered
        if (await offered.watch.look(task))["status"]["state"] in TERMINAL:
            raise Conflict("this task has ended", code="task_not_cancelable")
        await offered.database.write(
            caller.tenant, lambda tx: offered.desk.cancel(tx, caller, task.their_context)
        )
        return await offered.watch.look(task)

    async def listen(self, task: Task, config: PushConfig) -> PushConfig:
        add = partial(self.offered.listeners.add, self.shelf, task, config, polled=True)
        return await self.offered.database.write(task.tenant, add)

    def _version(self, connection: Connection) -> Version:
        if version := catalog.current(connection, self.shelf.caller.tenant, self.name):
            return version
        raise remotes.missing(self.name)

    def _begin(self, task: Task, request: Send, text: str, injection: bool, tx: Transaction) -> Task:
        """A message that is sent again finds its task, and starts nothing."""
        offered, caller, run_id = self.offered, self.shelf.caller, task.their_context
        named = jsonio.encode([task.agent, task.owner, request.message.message_id])
        task_id = f"task_{offered.secrets.fingerprint(tx.tenant, named)}"
        if earlier := tasks.find(tx.connection, task_id):
            return earlier
        self._version(tx.connection)
        before = records.current(tx, run_id) if run_id else None
        if run_id:
            offered.desk.carry_on(tx, caller, run_id, text)
        else:
            wanted = NewRun(agent=self.name).model_copy(update={"input": text})
            run_id = offered.desk.start(tx, replace(caller, depth=caller.depth + 1), wanted).id
        inside, said = runs.get(tx.connection, caller, run_id).admit(caller), [{"type": "text", "text": text}]
        heard = offered.flow.observe(
            inside, self.settings, None, _SOURCE, {}, {"content": said}, injection=injection
        )
        offered.flow.absorb(tx, inside, heard)
        position = str(before.length + 1 if before else 1)
        task = task._replace(
            id=task_id, run=run_id, their_task=position, their_context=run_id, state=State.WORKING.value
        )
        tasks.add(task, tx)
        if config := request.configuration.task_push_notification_config:
            offered.listeners.add(self.shelf, task, config, tx, polled=True)
        return task

    async def _looks(self, task: Task, *, through_waits: bool = False) -> Stream:
        """The task at each change, until it has ended or waits for a person."""
        last, pause = None, _FIRST_LOOK_SECONDS
        while True:
            found = await self.offered.watch.look(task)
            task = task._replace(state=found["status"]["state"])
            if found != last:
                yield found
            if task.ended or (task.state == State.AUTH_REQUIRED and not through_waits):
                return
            await asyncio.sleep(pause)
            last, pause = found, min(1.5 * pause, POLL_SECONDS)

    async def _follow(self, task: Task, *, through_waits: bool = False) -> Stream:
        ids = {"taskId": task.id, "contextId": task.context}
        async with aclosing(self._looks(task, through_waits=through_waits)) as looks:
            yield {"task": await anext(looks)}
            async for found in looks:
                for artifact in found.get("artifacts", ()):
                    yield {"artifactUpdate": {**ids, "artifact": artifact, "lastChunk": True}}
                yield {"statusUpdate": {**ids, "status": found["status"]}}


def _text(part: Part) -> str:
    if isinstance(part.text, str):
        return part.text
    if part.data is msgspec.UNSET:
        raise Refusal("this agent takes text and data, and no files", code="content_not_supported")
    return jsonio.encode(part.data).decode()
