"""What every dialect provides. The defaults are OpenAI's."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from tallygate.budget import Spent, Tokens
from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.models.request import Request
from tallygate.models.routes import Route

S = TypeVar("S")

#: Members with which compatible servers switch models, search, or get past the output limit.
SERVER_EXTRAS = (
    *("models", "route", "fallbacks", "plugins", "enable_search", "search_parameters", "extra_body"),
    "data_sources",
    *("best_of", "use_beam_search", "n_predict", "n_cmpl", "max_new_tokens", "thinking_budget"),
)

Count = Annotated[int, msgspec.Meta(ge=0, le=10**10)]


class Step(Enum):
    """What to do with an event of a stream."""

    PASS = auto()
    DROP = auto()
    #: Keep this event and all later ones back until the call is settled.
    HOLD = auto()
    #: Hold it, and read no more.
    END = auto()


class Reading:
    """What one reply has said so far. A dialect's subclass fills it in from a body or from events."""

    #: Only events that contain one of these are parsed.
    markers: ClassVar[tuple[bytes, ...]] = ()

    def __init__(self, request: Request) -> None:
        self.request = request
        self.tokens: Tokens | None = None
        #: `tokens` is the provider's count for the whole reply.
        self.counted = False
        #: The reply is whole even if its stream now ends with no closing event.
        self.finished = False
        self.failed = False
        #: Ids of the tool calls that it proposes, and of what the provider now stores.
        self.calls: list[str] = []
        self.stored: list[str] = []
        self.sealed: list[str] = []
        #: What the provider says that the reply is from.
        self.models: set[str] = set()
        #: The settings that decide the price, if the provider served others than the request's.
        self.variant: dict[str, str] | None = None

    def note_model(self, model: object) -> None:
        # Azure's first event has an empty one.
        if model and type(model) is str:
            self.models.add(model)

    def note_served(self, setting: str, served: object, standard: str) -> None:
        """An account's default may be a dearer tier, and a provider that is busy may serve a cheaper one."""
        asked = self.request.variant
        if type(served) is str and served != asked.get(setting, standard):
            others = {name: value for name, value in asked.items() if name != setting}
            self.variant = others if served == standard else others | {setting: served}

    def whole(self, body: bytes) -> None:
        raise NotImplementedError

    def event(self, data: bytes) -> Step:
        raise NotImplementedError


class Dialect(ABC):
    #: Its name in usage rows, the provider `api` that speaks it, and its path after the base URL.
    name: ClassVar[str]
    api: ClassVar[str] = "openai"
    path: ClassVar[str]
    reading: ClassVar[type[Reading]]
    #: The names that it refuses unless a route has them in `allow`, besides those of tools and content.
    features: ClassVar[tuple[str, ...]]
    keep_alive: ClassVar[bytes] = sse.KEEP_ALIVE

    @abstractmethod
    def inspect(self, request: Request) -> None:
        """Fills in `request`, or refuses it."""

    @abstractmethod
    def limit_output(self, request: Request, route: Route, limit: int) -> Json:
        """The members to change so that the provider stops at `limit`."""

    def error(self, refusal: Refusal) -> Json:
        # Codex retries every 429 but this type.
        kind = "insufficient_quota" if isinstance(refusal, Spent) else error_type(refusal, "server_error")
        return {"error": {"message": str(refusal), "type": kind, "param": None, "code": refusal.code}}

    def error_event(self, refusal: Refusal) -> bytes:
        return sse.write(jsonio.encode(self.error(refusal)))


def error_type(refusal: Refusal, for_faults: str) -> str:
    kinds = {
        401: "authentication_error",
        403: "permission_error",
        404: "not_found_error",
        429: "rate_limit_error",
    }
    return kinds.get(refusal.status, for_faults if refusal.status >= 500 else "invalid_request_error")


def shaped(value: Any, shape: type[S]) -> S | None:
    """A usage report that makes no sense counts as none, and the call is then estimated."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return None


def split_prompt(
    total: int, read: int | None, written: int | None, written_long: int | None = 0
) -> tuple[int, int, int, int]:
    """OpenAI's details are parts of its total. Returns the four input buckets, which do not overlap."""
    written = min(written or 0, total)
    read = min(read or 0, total - written)
    written_long = min(written_long or 0, written)
    return total - read - written, read, written - written_long, written_long
