"""Who owns each task and context. Another owner's is refused in the same words as a missing one."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, func, select, tuple_, update

from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.errors import NotFound, Refusal
from tallygate.core.ids import new_id
from tallygate.delegation.tables import listeners, notices, tasks
from tallygate.store import Database, Transaction
from tallygate.upstreams.a2a.protocol import TERMINAL, State

NOTICES = "a2a notices"

_c = tasks.c
_ONE = select(tasks).where(_c.id == bindparam("id"))


class Task(NamedTuple):
    """In the order of the table's columns."""

    id: str
    tenant: str
    agent: str
    owner: str
    person: str | None
    run: str | None
    context: str
    their_task: str
    their_context: str
    state: str
    updated_at: int
    kept_until: int

    @property
    def ended(self) -> bool:
        return self.state in TERMINAL

    @property
    def status(self) -> dict[str, str]:
        return {"state": self.state, "timestamp": clock.iso(self.updated_at)}


class Thread(NamedTuple):
    """What a message belongs to."""

    #: The task that it continues, or a new one that is not stored yet.
    task: Task
    stored: bool
    #: What the agent calls the tasks that the message refers to.
    references: list[str]


class Shelf(NamedTuple):
    """One owner's tasks with one agent."""

    caller: Caller
    agent: str
    owner: str
    keep_days: int

    def get(self, connection: Connection, task_id: str) -> Task:
        task = find(connection, task_id) if task_id.isprintable() else None
        own = (self.caller.tenant, self.agent, self.owner)
        if not (task and task.their_task and (task.tenant, task.agent, task.owner) == own):
            raise missing()
        return task

    def _begin(self, context: str = "", their_context: str = "") -> Task:
        now, caller = clock.now(), self.caller
        return Task(
            *(new_id("task"), caller.tenant, self.agent, self.owner, caller.actor.user, caller.run),
            *(context or new_id("ctx"), "", their_context),
            *(State.SUBMITTED.value, now, now + self.keep_days * clock.DAY),
        )

    async def thread(
        self, database: Database, task_id: str, context: str, references: Sequence[str]
    ) -> Thread:
        if not (task_id or context or references):
            return Thread(self._begin(), False, [])
        return await database.read(lambda connection: self._thread(connection, task_id, context, references))

    def _thread(
        self, connection: Connection, task_id: str, context: str, references: Sequence[str]
    ) -> Thread:
        theirs = [self.get(connection, reference).their_task for reference in references]
        if task_id:
            task = self.get(connection, task_id)
            if context not in ("", task.context):
                raise Refusal("that task belongs to another context", code="wrong_context")
            return Thread(task, True, theirs)
        if not context:
            return Thread(self._begin(), False, theirs)
        query = select(func.max(_c.their_context)).where(self._own, _c.context == context)
        their_context = connection.scalar(query) if context.isprintable() else None
        if their_context is None:
            hint = "leave it out to begin a new one"
            raise NotFound("there is no such context", code="context_not_found", hint=hint)
        return Thread(self._begin(context, their_context), False, theirs)

    def page(
        self,
        connection: Connection,
        limit: int,
        *,
        context: str = "",
        states: Sequence[str] = (),
        since: int = 0,
        before: tuple[int, str] | None = None,
    ) -> tuple[list[Task], int]:
        """The last to change first, and how many there are on all pages."""
        which = and_(self._own, _c.their_task != "", _c.updated_at >= since)
        if context:
            which &= _c.context == context
        if states:
            which &= _c.state.in_(states)
        total = connection.execute(select(func.count()).where(which)).scalar_one()
        if before:
            which &= tuple_(_c.updated_at, _c.id) < before
        query = select(tasks).where(which).order_by(_c.updated_at.desc(), _c.id.desc()).limit(limit)
        return [Task(*row) for row in connection.execute(query)], total

    @property
    def _own(self) -> ColumnElement[bool]:
        return and_(_c.tenant == self.caller.tenant, _c.owner == self.owner, _c.agent == self.agent)


def owner_of(caller: Caller) -> str:
    return caller.actor.user or caller.actor.id


def missing() -> NotFound:
    return NotFound("there is no such task", code="task_not_found")


def find(connection: Connection, task_id: str) -> Task | None:
    row = connection.execute(_ONE, {"id": task_id}).first()
    return Task(*row) if row and row.kept_until > clock.now() else None


def add(task: Task, tx: Transaction) -> None:
    tx.insert(tasks, [task])


def advance(seen: Task, tx: Transaction) -> None:
    """Notes the agent's ids and a new state, of which each listener is told. An ended task stays ended."""
    stored = find(tx.connection, seen.id)
    if stored is None:
        return
    changes: dict[str, object] = {
        "their_task": stored.their_task or seen.their_task,
        "their_context": stored.their_context or seen.their_context,
    }
    if not (stored.ended or seen.state in (stored.state, State.UNSPECIFIED, State.SUBMITTED)):
        changes |= {"state": seen.state, "updated_at": tx.now}
        for name in tx.connection.scalars(select(listeners.c.name).filter_by(task=seen.id)).all():
            tx.insert(notices, [(new_id("push"), tx.tenant, seen.id, name, seen.state, tx.now, 0, tx.now)])
            tx.changed(NOTICES)
    tx.connection.execute(update(tasks).where(_c.id == seen.id).values(changes))
