"""Reads a task off its run's log, which any worker may be writing."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection, select, update

from tallygate.actions.action import OUTCOME
from tallygate.core.callers import operator
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.delegation import tasks
from tallygate.delegation.push import POLLED
from tallygate.delegation.tables import listeners
from tallygate.delegation.tasks import Task
from tallygate.runtime.desk import Desk
from tallygate.runtime.events import Cancelled, Event, HandedOff, Reply, Waiting
from tallygate.store import Cached, Changes, Transaction
from tallygate.upstreams.a2a.protocol import State

POLL_SECONDS = 0.5


class Watch:
    def __init__(self, changes: Changes, desk: Desk) -> None:
        self._database = changes.database
        self._desk = desk
        self._polled = Cached(changes, _polled, POLLED)

    async def look(self, task: Task) -> Json:
        """The task as it is now, which is put on record."""
        found = await self._database.read(partial(self._read, task))
        if (state := found["status"]["state"]) != task.state:
            await self._database.write(task.tenant, partial(tasks.advance, task._replace(state=state)))
        return found

    async def poll(self) -> None:
        """Finds the changes that somebody wants a notice of. Every worker does, and only one notes each."""
        for tenant, task_id in await self._polled.get(None):
            task = await self._database.read(partial(tasks.find, task_id=task_id))
            with suppress(NotFound):
                if task and not task.ended:
                    await self.look(task)
                    continue
            await self._database.write(tenant, partial(_stop_polling, task_id))

    def _read(self, task: Task, connection: Connection) -> Json:
        try:
            _, log = self._desk.events(
                connection, operator(task.tenant), task.their_context, int(task.their_task)
            )
        except NotFound:
            raise tasks.missing() from None
        return {"id": task.id, "contextId": task.context, **_standing(task, (logged.event for logged in log))}


def _standing(task: Task, since_its_message: Iterable[Event]) -> Json:
    """The sender gets the reply, and nothing of the tool calls that led to it."""
    event = None
    for event in since_its_message:
        match event:
            case Reply(text=text):
                reply = {"artifactId": "reply", "parts": [{"text": text}]}
                return {"status": {"state": State.COMPLETED.value}, "artifacts": [reply]}
            case HandedOff(handoff=handoff):
                outcome: Json = {"status": "handed_off", "reason_codes": [handoff.reason_code]}
                return _saying(task, State.FAILED, handoff.message, outcome)
            case Cancelled():
                return {"status": {"state": State.CANCELED.value}}
    if isinstance(event, Waiting) and event.approval_id:
        outcome = {"status": event.status, "approval_id": event.approval_id, "review_url": event.review_url}
        return _saying(
            task, State.AUTH_REQUIRED, f"A person has to approve a step: {event.review_url}", outcome
        )
    return {"status": {"state": State.WORKING.value}}


def _saying(task: Task, state: State, text: str, outcome: Json) -> Json:
    message = {
        "messageId": f"{task.id}-{outcome.get('approval_id', 'end')}",
        "taskId": task.id,
        "contextId": task.context,
        "role": "ROLE_AGENT",
        "parts": [{"text": text}],
        "metadata": {OUTCOME: outcome},
    }
    return {"status": {"state": state.value, "message": message}}


def _polled(connection: Connection, _: None) -> list[tuple[str, str]]:
    query = select(listeners.c.tenant, listeners.c.task).where(listeners.c.polled).distinct()
    return [(tenant, task) for tenant, task in connection.execute(query)]


def _stop_polling(task_id: str, tx: Transaction) -> None:
    tx.connection.execute(update(listeners).filter_by(task=task_id).values(polled=False))
    tx.changed(POLLED)
