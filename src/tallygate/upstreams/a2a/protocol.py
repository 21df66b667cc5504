"""The protocol's shapes. Whatever is relayed is decoded into these and encoded again.

Members that they do not name are dropped, so that no other spelling of an id gets past its check.
"""

from enum import StrEnum
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field

from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp import Lost

S = TypeVar("S")

VERSION = "1.0"
BINDING = "JSONRPC"
CARD_PATH = "/.well-known/agent-card.json"
#: How many delegations led to a request. It is believed only where it raises the count.
DEPTH_HEADER = "tallygate-depth"
TOKEN_HEADER = "x-a2a-notification-token"  # noqa: S105

TASK_NOT_FOUND = -32001
NOT_CANCELABLE = -32002
PUSH_NOT_SUPPORTED = -32003
UNSUPPORTED_OPERATION = -32004
CONTENT_NOT_SUPPORTED = -32005
NO_EXTENDED_CARD = -32007
VERSION_NOT_SUPPORTED = -32009

MAX_MESSAGE_BYTES = 32 * 2**20
MAX_REFERENCES = 100

Id = Annotated[str, Meta(max_length=256, pattern=r"\A[^\x00-\x1f]*\Z")]


def is_spoken(version: str) -> bool:
    """A patch number makes no difference."""
    return f"{version}.".startswith(f"{VERSION}.")


class State(StrEnum):
    UNSPECIFIED = "TASK_STATE_UNSPECIFIED"
    SUBMITTED = "TASK_STATE_SUBMITTED"
    WORKING = "TASK_STATE_WORKING"
    INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"
    AUTH_REQUIRED = "TASK_STATE_AUTH_REQUIRED"
    COMPLETED = "TASK_STATE_COMPLETED"
    FAILED = "TASK_STATE_FAILED"
    CANCELED = "TASK_STATE_CANCELED"
    REJECTED = "TASK_STATE_REJECTED"


TERMINAL = frozenset({State.COMPLETED, State.FAILED, State.CANCELED, State.REJECTED})


class Shape(Struct, rename="camel", omit_defaults=True):
    pass


class Part(Shape):
    text: str | UnsetType = UNSET
    raw: str | UnsetType = UNSET
    url: str | UnsetType = UNSET
    data: Any = UNSET
    filename: str = ""
    media_type: str = ""
    metadata: Json | None = None

    def __post_init__(self) -> None:
        if (self.text, self.raw, self.url, self.data).count(UNSET) != 3:
            raise ValueError("a part has exactly one of text, raw, url and data")


class Message(Shape):
    message_id: Id = ""
    context_id: Id = ""
    task_id: Id = ""
    role: str = ""
    parts: list[Part] = []
    metadata: Json | None = None
    reference_task_ids: Annotated[list[Id], Meta(max_length=MAX_REFERENCES)] = []


class Artifact(Shape):
    artifact_id: str = ""
    name: str = ""
    description: str = ""
    parts: list[Part] = []
    metadata: Json | None = None


class Status(Shape):
    state: State = State.UNSPECIFIED
    message: Message | None = None
    timestamp: str | None = None


class Task(Shape):
    id: Id
    status: Status
    context_id: Id = ""
    artifacts: list[Artifact] = []
    history: list[Message] = []
    metadata: Json | None = None


class StatusUpdate(Shape):
    task_id: Id
    status: Status
    context_id: Id = ""
    metadata: Json | None = None


class ArtifactUpdate(Shape):
    task_id: Id
    artifact: Artifact
    context_id: Id = ""
    append: bool = False
    last_chunk: bool = False
    metadata: Json | None = None


class Event(Shape):
    task: Task | None = None
    message: Message | None = None
    status_update: StatusUpdate | None = None
    artifact_update: ArtifactUpdate | None = None

    def __post_init__(self) -> None:
        if (self.task, self.message, self.status_update, self.artifact_update).count(None) != 3:
            raise ValueError("an event has exactly one of task, message, statusUpdate and artifactUpdate")

    @property
    def ids(self) -> tuple[str, str]:
        """Of its task and its context. A message may have neither."""
        if self.task:
            return self.task.id, self.task.context_id
        inner = self.message or self.status_update or self.artifact_update or Message()
        return inner.task_id, inner.context_id

    @property
    def status(self) -> Status | None:
        holder = self.task or self.status_update
        return holder.status if holder else None

    @property
    def said(self) -> Message | None:
        return self.status.message if self.status else self.message

    @property
    def parts(self) -> list[Part]:
        """What the agent has made, and then what it says."""
        made = self.task.artifacts if self.task else []
        if self.artifact_update:
            made = [self.artifact_update.artifact]
        return [
            *(part for artifact in made for part in artifact.parts),
            *(self.said.parts if self.said else ()),
        ]

    def adopt(self, task_id: str, context_id: str) -> None:
        """Makes it the gateway's to pass on, with these ids wherever it has any."""
        if self.task:
            self.task.id, self.task.context_id = task_id, context_id
        if update := self.status_update or self.artifact_update:
            update.task_id, update.context_id = task_id, context_id
        history = self.task.history if self.task else ()
        for message in filter(None, (self.said, *history)):
            message.task_id, message.context_id, message.reference_task_ids = task_id, context_id, []
            # An agent may not speak for the gateway.
            own = (message.metadata or {}).items()
            message.metadata = {k: v for k, v in own if not k.startswith("tallygate/")} or None


def read(value: Any, shape: type[S]) -> S:
    """In the JSON of protocol buffers, null stands for an absent member. Few senders write it."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return msgspec.convert(_without_nulls(value), shape)


def _without_nulls(value: Any) -> Any:
    if type(value) is list:
        return [_without_nulls(item) for item in value]
    if type(value) is not dict:
        return value
    return {
        name: member if name in ("data", "metadata") else _without_nulls(member)
        for name, member in value.items()
        if member is not None or name == "data"
    }


def event_of(result: Any) -> Event:
    try:
        return read(result, Event)
    except msgspec.ValidationError:
        raise Lost("the agent's answer is not an A2A 1.0 event", code="invalid_agent_response") from None


class Authentication(Shape):
    scheme: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9-]{1,32}\Z")]
    credentials: Annotated[str, Meta(max_length=8192, pattern=r"\A[ -~]*\Z")] = ""


class PushConfig(Shape):
    url: Annotated[str, Meta(max_length=2048)]
    id: Id = ""
    task_id: Id = ""
    token: Annotated[str, Meta(max_length=8192, pattern=r"\A[ -~]*\Z")] = ""
    authentication: Authentication | None = None


class Configuration(Shape):
    accepted_output_modes: list[str] = []
    task_push_notification_config: PushConfig | None = None
    history_length: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None
    return_immediately: bool = False


class Send(Shape):
    message: Message
    configuration: Configuration = field(default_factory=Configuration)
    metadata: Json | None = None
