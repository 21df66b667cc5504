"""Where a run stands, as a function of its events alone."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.runtime.events import (
    REMEMBER,
    REMOVED_NOTE,
    Call,
    Entry,
    Event,
    HandedOff,
    Handoff,
    Message,
    Reply,
    Result,
    Review,
    StepBegan,
    Turn,
    Waiting,
)
from tallygate.runtime.records import Status

OK, PENDING, DENIED, UNKNOWN = "ok", "pending", "denied", "outcome_unknown"

_ABANDONED = "This call was given up before it had a result. Check before making it again."


class Progress:
    def __init__(self, events: Iterable[Event]) -> None:
        self.conversation: list[Message | Turn | Result] = []
        self.tool_log: list[Entry] = []
        self.request = ""
        self.steps: list[str] = []
        #: The tools that have succeeded in the current step.
        self.succeeded: set[str] = set()
        #: Model calls since the latest message, reply or hand-off.
        self.turns = 0
        #: The latest turn's calls that have no result, and what the first of them last waited for.
        self.pending: list[Call] = []
        self.waiting: Waiting | None = None
        #: What the agent has to do next, if it is to reply or to hand off.
        self.answer: str | None = None
        self.stopped_by: Result | None = None
        self.reply: str | None = None
        self.last_handoff: Handoff | None = None
        for event in events:
            self.apply(event)

    @property
    def step(self) -> str:
        return self.steps[-1] if self.steps else ""

    @property
    def position(self) -> int:
        """The first pending call's place among all of the run's. It never names another call."""
        return len(self.tool_log) - len(self.pending)

    def apply(self, event: Event) -> None:
        match event:
            case Message():
                self._interrupt()
                self.conversation.append(event)
                self.request, self.reply = event.text, None
            case StepBegan():
                self.steps.append(event.name)
                self.succeeded = set()
            case Turn():
                self._take_turn(event)
            case Waiting():
                self.waiting = event
                self._note(
                    reason_codes=event.reason_codes,
                    approval_id=event.approval_id,
                    review_url=event.review_url,
                    operation_id=event.operation_id,
                )
            case Result():
                self._conclude(event)
            case Reply():
                self._interrupt()
                self.conversation += [Turn(event.text)] if event.by == "person" else []
                self.reply = event.text
            case HandedOff():
                self.last_handoff, self.stopped_by, self.turns = event.handoff, None, 0

    def handoff(self, status: Status, reason_code: str, message: str, detail: str) -> Handoff:
        def having(*statuses: str) -> list[Entry]:
            return [_outline(entry) for entry in self.tool_log if entry.status in statuses]

        reached = self.tool_log[: self.position + bool(self.waiting)]
        links = (reached[-1].approval_id, reached[-1].review_url) if reached else (None, None)
        operation = reached[-1].operation_id if reached else None
        review = Review(self.request, self.step, detail, having(PENDING), *links, operation)
        return Handoff(status, reason_code, message, having(OK), having(DENIED, UNKNOWN), review)

    def _take_turn(self, turn: Turn) -> None:
        self.conversation.append(turn)
        self.turns += 1
        self.pending = list(turn.calls)
        self.answer = None if turn.calls else turn.text
        self.tool_log += (
            Entry(step=self.step, tool=call.tool or call.name, arguments=_readable(call), status=PENDING)
            for call in turn.calls
        )

    def _conclude(self, result: Result) -> None:
        self.conversation.append(result)
        self._note(
            status=result.status,
            reason_codes=result.reason_codes,
            result=result.text,
            operation_id=result.operation_id,
        )
        del self.pending[0]
        self.waiting, self.stopped_by = None, result if result.stops else None
        if result.status == OK:
            self.succeeded.add(result.tool)

    def _note(self, **known: Any) -> None:
        changes = {name: value for name, value in known.items() if value is not None}
        self.tool_log[self.position] = replace(self.tool_log[self.position], **changes)

    def _interrupt(self) -> None:
        """Model APIs take no further message until each call has a result."""
        for call in list(self.pending):
            self._conclude(Result(call.id, call.tool or call.name, "abandoned", _ABANDONED))
        self.answer, self.stopped_by, self.turns = None, None, 0


def _outline(entry: Entry) -> Entry:
    """Without its result or a note's text. The tool log has those, for as long as they may be kept."""
    arguments = jsonio.parse(REMOVED_NOTE.encode()) if entry.tool == REMEMBER else entry.arguments
    return replace(entry, result=None, arguments=arguments)


def _readable(call: Call) -> Any:
    try:
        return jsonio.parse_object(call.arguments.encode())
    except Refusal:
        return call.arguments
