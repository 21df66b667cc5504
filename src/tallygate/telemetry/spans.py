"""Spans as the rest of the gateway sees them. While tracing is off there is only `OFF`, which is false.

So attributes are worked out under `if span:`, and cost nothing otherwise.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Literal, Self

from tallygate.core.callers import Caller

Kind = Literal["server", "client", "internal"]
Attributes = Mapping[str, str | int | float | bool | list[str] | None]

PARENT = "traceparent"


class Span:
    """Inside its `with` block it is the parent of new spans."""

    trace_id: str | None = None

    def __bool__(self) -> bool:
        return False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        pass

    def describe(self, attributes: Attributes, name: str | None = None) -> None:
        """Pass names that the gateway knows, and numbers. A value of None is left out."""

    def fail(self, code: str) -> None:
        pass

    def carrier(self) -> dict[str, str]:
        """For a request's headers or `_meta`, so that the receiver continues the trace."""
        return {}


OFF = Span()
current: ContextVar[Span] = ContextVar("span", default=OFF)

#: Set once, by `otlp.start`.
starter: Callable[[str, Kind, object], Span] | None = None


def start(name: str, kind: Kind, parent: object = None) -> Span:
    """`parent` is a `traceparent` as a caller sent it. If it is not valid, the current span is the parent."""
    return OFF if starter is None else starter(name, kind, parent)


def about(caller: Caller) -> Attributes:
    """Neither the user nor the agent, which are the caller's own words."""
    return {
        "tallygate.tenant": caller.tenant,
        "tallygate.key": caller.key,
        "gen_ai.conversation.id": caller.run,
    }
