"""What can happen in a hosted run. These are stored, so a member may be added but never renamed."""

from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from tallygate.core.jsonio import Json
from tallygate.runtime.records import Status

REMEMBER = "memory/remember"
#: Stands for the arguments of that call where the note's text may not be kept.
REMOVED_NOTE = '{"text":"[removed]"}'


@dataclass(frozen=True)
class Call:
    """A tool call that the model proposed."""

    id: str
    #: As the model wrote it.
    name: str
    #: JSON text, exactly as it will be sent.
    arguments: str
    #: `SERVER/TOOL`, or None if the name is no tool's.
    tool: str | None = None


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One line of the tool log."""

    step: str
    tool: str
    #: The model's own text, where that is not a JSON object.
    arguments: Any
    #: pending, ok, error, denied, outcome_unknown or abandoned.
    status: str
    reason_codes: list[str] = field(default_factory=list)
    #: What the model was told.
    result: str | None = None
    approval_id: str | None = None
    review_url: str | None = None
    operation_id: str | None = None


@dataclass(frozen=True)
class Review:
    """What a person needs to carry on. Its text comes from users and models: escape it."""

    #: The user's latest message.
    request: str
    step: str
    #: The cause, in words that are not meant for the user.
    detail: str
    #: Calls that were proposed and have no result.
    pending: list[Entry]
    #: Those of the latest call, if it has them. An approver gets its package from `/approvals/{id}`.
    approval_id: str | None
    review_url: str | None
    operation_id: str | None


@dataclass(frozen=True)
class Handoff:
    status: Status
    reason_code: str
    #: For the user.
    message: str
    #: Calls that succeeded.
    completed: list[Entry]
    #: Calls that were denied, or that may have run. They are not to be made again unchecked.
    forbidden: list[Entry]
    review: Review


class _Event(Struct, frozen=True, tag_field="type"):
    pass


class Message(_Event, frozen=True, tag="message"):
    """From the user."""

    text: str


class StepBegan(_Event, frozen=True, tag="step"):
    name: str


class Turn(_Event, frozen=True, tag="turn"):
    """From the model."""

    text: str
    calls: list[Call] = []
    #: Its message by API, with the signed reasoning that the provider wants back. It is never shown.
    native: Json = {}


class Result(_Event, frozen=True, tag="tool_result"):
    call: str
    tool: str
    status: str
    text: str
    reason_codes: list[str] = []
    operation_id: str | None = None
    #: The run must hand off next.
    stops: bool = False


class Waiting(_Event, frozen=True, tag="waiting"):
    call: str
    tool: str
    #: needs_confirmation, needs_human or outcome_unknown.
    status: str
    reason_codes: list[str]
    approval_id: str | None = None
    review_url: str | None = None
    operation_id: str | None = None


class Reply(_Event, frozen=True, tag="reply"):
    text: str
    by: Literal["agent", "person"] = "agent"


class HandedOff(_Event, frozen=True, tag="handoff"):
    handoff: Handoff


class Paused(_Event, frozen=True, tag="paused"):
    pass


class Resumed(_Event, frozen=True, tag="resumed"):
    pass


class Cancelled(_Event, frozen=True, tag="cancelled"):
    pass


Event = Message | StepBegan | Turn | Result | Waiting | Reply | HandedOff | Paused | Resumed | Cancelled

_STATUSES: dict[type[Event], Status] = {
    Message: Status.RUNNING,
    Resumed: Status.RUNNING,
    Waiting: Status.WAITING,
    Reply: Status.COMPLETED,
    Paused: Status.PAUSED,
    Cancelled: Status.CANCELLED,
}


def status_after(event: Event) -> Status | None:
    """None for an event that only tells what the agent did."""
    return event.handoff.status if isinstance(event, HandedOff) else _STATUSES.get(type(event))
