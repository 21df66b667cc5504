"""Starts, steers and shows hosted runs. It needs only the store, so the API and the command line share it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tallygate import audit
from tallygate.config.agents import Agent
from tallygate.core import clock
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Conflict, Forbidden, NotFound, OverLimit, Refusal, TooLarge
from tallygate.identity import tenants
from tallygate.runs import Issued, Lifecycle, NewRun, Run
from tallygate.runs import records as runs
from tallygate.runs.narrowing import MAX_INPUT_CHARACTERS
from tallygate.runtime import catalog, records
from tallygate.runtime.events import (
    Cancelled,
    Entry,
    Event,
    HandedOff,
    Handoff,
    Message,
    Paused,
    Reply,
    Resumed,
    StepBegan,
)
from tallygate.runtime.log import Log, Logged
from tallygate.runtime.progress import Progress
from tallygate.runtime.records import Row, Status
from tallygate.runtime.tables import hosted
from tallygate.store import Payloads, Transaction

#: Runs of one tenant that may wait for a worker.
MAX_QUEUED = 5000
MAX_EVENTS = 10_000

_ACTIVE = (Status.RUNNING, Status.WAITING)
_WITH_A_PERSON = (Status.HANDED_OFF, Status.TAKEN_OVER)


@dataclass(frozen=True)
class Started:
    """A hosted run has no token: only the gateway acts in it."""

    id: str
    #: `NAME@VERSION`.
    agent: str
    expires_at: str


@dataclass(frozen=True)
class View:
    status: Status
    step: str
    #: The answer to the latest message. After a hand-off it is the agent's hand-off message.
    reply: str | None
    handoff: Handoff | None
    #: The call that it waits on, with its approval or operation.
    waiting: Entry | None
    tool_log: list[Entry]
    last_event_id: int


class Desk:
    def __init__(self, lifecycle: Lifecycle, payloads: Payloads) -> None:
        self._lifecycle = lifecycle
        self._log = Log(payloads)

    def start(self, tx: Transaction, caller: Caller, wanted: NewRun) -> Issued | Started:
        """`Lifecycle.start`, unless `wanted` names a hosted agent."""
        name = (wanted.agent or "").partition("@")[0]
        version = catalog.for_new_run(tx.connection, caller, wanted) if name else None
        if version is None:
            return self._lifecycle.start(tx, caller, wanted)
        label, agent = f"{name}@{version.number}", Agent.model_validate(version.content)
        if wanted.agent not in (name, label):
            raise Conflict(f"the version in force is {label}", code="agent_version_changed")
        _refuse_a_full_queue(tx)
        # The conversation holds the input, and flow hears it there, with the agent's own settings.
        terms = wanted.model_copy(update={"agent": label, "input": "", "keep_alive": False})
        run = runs.get(tx.connection, caller, self._lifecycle.start(tx, caller, terms).id)
        _require_scopes(run, agent)
        kept = tenants.get(tx.connection, tx.tenant).settings.keep_days * clock.DAY
        row = Row(run.id, tx.tenant, run.person, name, version.number, run.expires_at + kept)
        tx.insert(hosted, [row])
        row = self._log.append(tx, row, Message(_checked(wanted.input)))
        self._log.append(tx, row, StepBegan(agent.stages[0].name))
        return Started(run.id, label, clock.iso(run.expires_at))

    def renew(self, tx: Transaction, caller: Caller, run_id: str) -> Issued:
        """`Lifecycle.renew`, for runs that are not hosted."""
        issued = self._lifecycle.renew(tx, caller, run_id)
        if records.current(tx, run_id):
            raise Conflict("this run is a hosted agent's, so it has no token to renew")
        return issued

    def view(self, connection: Connection, caller: Caller, run_id: str) -> View:
        _, row = _find(connection, caller, run_id)
        return _view(row, self._progress(connection, row))

    def events(
        self, connection: Connection, caller: Caller, run_id: str, after: int
    ) -> tuple[Status, list[Logged]]:
        _, row = _find(connection, caller, run_id)
        return Status(row.status), self._log.read(connection, row, after)

    def pause(self, tx: Transaction, caller: Caller, run_id: str) -> None:
        _, row = _steerable(tx, caller, run_id, "paused", *_ACTIVE)
        self._enter(tx, caller, row, "pause", Paused())

    def resume(self, tx: Transaction, caller: Caller, run_id: str) -> None:
        _, row = _steerable(tx, caller, run_id, "resumed", Status.PAUSED, *_WITH_A_PERSON)
        self._enter(tx, caller, row, "resume", Resumed())

    def carry_on(self, tx: Transaction, caller: Caller, run_id: str, text: str) -> None:
        """The text counts as the user's own, so not even an admin may send it for them."""
        run, row = _steerable(tx, caller, run_id, "continued", Status.COMPLETED, *_WITH_A_PERSON)
        if not run.belongs_to(caller):
            raise Forbidden("only whoever started this run can speak for its user", code="not_run_owner")
        _refuse_a_full_queue(tx)
        self._enter(tx, caller, _at_rest(row), "continue", Message(_checked(text)))

    def take_over(self, tx: Transaction, caller: Caller, run_id: str) -> None:
        _, row = _steerable(tx, caller, run_id, "taken over", *{*Status} - {Status.TAKEN_OVER})
        agent, _ = catalog.pinned(tx.connection, (row.tenant, row.agent, row.version))
        handoff = self._progress(tx.connection, row).handoff(
            Status.TAKEN_OVER, "taken_over", agent.handoff_message, "a person took the run over"
        )
        self._enter(tx, caller, row, "takeover", HandedOff(handoff))

    def reply(self, tx: Transaction, caller: Caller, run_id: str, text: str) -> None:
        _, row = _steerable(tx, caller, run_id, "answered by a person", *_WITH_A_PERSON)
        self._enter(tx, caller, _at_rest(row), "reply", Reply(_checked(text), "person"))

    def cancel(self, tx: Transaction, caller: Caller, run_id: str) -> None:
        """Cancelling twice changes nothing."""
        _, row = _find(tx.connection, caller, run_id)
        if row.status != Status.CANCELLED:
            self._log.append(tx, row, Cancelled())
            audit.record(tx, caller.actor, "run.cancel", run=row.id)
        self._lifecycle.end(tx, caller, run_id)

    def _progress(self, connection: Connection, row: Row) -> Progress:
        return Progress(logged.event for logged in self._log.read(connection, row))

    def _enter(self, tx: Transaction, caller: Caller, row: Row, verb: str, event: Event) -> None:
        if row.length >= MAX_EVENTS:
            raise Conflict(f"this run has {MAX_EVENTS:,} events", code="run_too_long", hint="start a new one")
        self._log.append(tx, row, event)
        audit.record(tx, caller.actor, f"run.{verb}", run=row.id)


def _view(row: Row, progress: Progress) -> View:
    status, handoff = Status(row.status), None
    if status in _WITH_A_PERSON and (told := progress.last_handoff):
        # A call that was under way when a person took over has ended since.
        handoff = progress.handoff(status, told.reason_code, told.message, told.review.detail)
    waiting = progress.tool_log[progress.position] if status is Status.WAITING else None
    reply = handoff.message if handoff else progress.reply
    return View(status, progress.step, reply, handoff, waiting, progress.tool_log, row.length)


def _find(connection: Connection, caller: Caller, run_id: str) -> tuple[Run, Row]:
    run = runs.get(connection, caller, run_id)
    row = records.find(connection, run.tenant, run.id)
    if row is None:
        raise NotFound("this run has no hosted agent, or its conversation is gone", code="run_not_hosted")
    return run, row


def _steerable(tx: Transaction, caller: Caller, run_id: str, done: str, *allowed: Status) -> tuple[Run, Row]:
    run, row = _find(tx.connection, caller, run_id)
    if caller.run == run.id:
        raise Forbidden("a run's own token cannot steer it", code="not_run_owner")
    if run.is_over(tx.now):
        raise Conflict("this run has ended", code="run_ended", hint="start a new one")
    if row.status not in allowed:
        raise Conflict(f"this run's status is {row.status}, so it cannot be {done}", code="wrong_run_status")
    return run, row


def _checked(text: str) -> str:
    if not text.strip():
        raise Refusal("the message is empty")
    if len(text) > MAX_INPUT_CHARACTERS:
        raise TooLarge(f"the message is over {MAX_INPUT_CHARACTERS:,} characters")
    return text


def _at_rest(row: Row) -> Row:
    if row.worker:
        raise Conflict("the agent is still finishing a call", code="run_busy", hint="try again in a moment")
    return row


def _refuse_a_full_queue(tx: Transaction) -> None:
    if records.queue_length(tx) >= MAX_QUEUED:
        message = f"{MAX_QUEUED:,} hosted runs of this tenant are waiting for a worker"
        raise OverLimit(message, code="too_many_runs", retry_after=5)


def _require_scopes(run: Run, agent: Agent) -> None:
    """A run never has more than the credential that began it."""
    needed = {Scope.GATEWAY, Scope.MCP} if any(step.tools for step in agent.stages) else {Scope.GATEWAY}
    if missing := sorted(needed - (run.terms.scopes or frozenset())):
        raise Forbidden(
            f"this agent needs the scope '{missing[0]}', which the run would not have",
            code="missing_scope",
            hint="make a key with --scope runs --scope gateway --scope mcp",
        )
