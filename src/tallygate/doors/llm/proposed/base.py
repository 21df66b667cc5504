"""What the readers of all three APIs share. Nothing here does I/O."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

_DONE = b"[DONE]"
#: A letter or an underscore that is spelled as an escape would hide a marker.
_ESCAPED_LETTER = re.compile(rb"\\u00[5-7]")


class Ambiguous(Refusal):
    def __init__(self, why: str) -> None:
        super().__init__(f"clients could read it in different ways, since {why}", code="ambiguous_tool_call")


class Call(NamedTuple):
    name: str
    #: JSON text, not yet parsed.
    arguments: bytes
    namespace: str = ""


class Reply(ABC):
    """A whole reply, or the end of a stream from its first tool call on."""

    #: A body with none of these proposes nothing, and is not parsed.
    markers: ClassVar[tuple[bytes, ...]]
    names_events: ClassVar[bool] = True

    @classmethod
    def may_propose(cls, body: bytes) -> bool:
        return any(marker in body for marker in cls.markers) or bool(_ESCAPED_LETTER.search(body))

    def __init__(self, body: bytes) -> None:
        self.streamed = not body.lstrip().startswith(b"{")
        texts = [event.data.strip() for event in sse.events(body)] if self.streamed else [body]
        self._done = _DONE in texts
        #: The events, or the one whole reply.
        self.parts = [_object(text) for text in texts if text != _DONE]

    def calls(self) -> list[Call]:
        return list(self._in_stream() if self.streamed else self._in_whole(self.parts[0]))

    def failure(self) -> bytes | None:
        """If the provider ended the stream with an error, that event alone."""
        last = self.parts[-1] if self.streamed and self.parts else {}
        if last.get("type") == "response.failed":
            return self._event(last | {"response": inner(last, "response") | {"output": []}})
        if last.get("type") == "error" or last.get("error"):
            return self._event({name: value for name, value in last.items() if name != "choices"})
        return None

    def saying(self, text: str) -> bytes:
        """With `text` in place of all its calls. It uses up `parts`."""
        if not self.streamed:
            self._replace_in_whole(self.parts[0], text)
            return jsonio.encode(self.parts[0])
        events = b"".join(map(self._event, self._replace_in_stream(text)))
        return events + sse.write(_DONE) if self._done else events

    def _event(self, event: Json) -> bytes:
        name = str(event.get("type", "")) if self.names_events else ""
        return sse.write(jsonio.encode(event), name.encode() if name.isprintable() else b"")

    @abstractmethod
    def _in_whole(self, reply: Json) -> Iterator[Call]: ...

    @abstractmethod
    def _in_stream(self) -> Iterator[Call]: ...

    @abstractmethod
    def _replace_in_whole(self, reply: Json, text: str) -> None: ...

    @abstractmethod
    def _replace_in_stream(self, text: str) -> Iterator[Json]: ...


def call(name: Any, arguments: Any, *, free_text: bool = False, namespace: Any = None) -> Call:
    """A tool that takes free text has the one argument `input`. Empty arguments are an empty object."""
    if type(name) is not str or not name:
        raise Ambiguous("a call has no name")
    encoded = jsonio.encode({"input": arguments}) if free_text else as_text(arguments).strip().encode()
    return Call(name, encoded or b"{}", str(namespace or ""))


def as_text(arguments: Any) -> str:
    """Some servers send an object where the API has JSON text."""
    if arguments is None:
        return ""
    return arguments if type(arguments) is str else jsonio.encode(arguments).decode()


def position(holder: Json, name: str) -> int:
    value = holder.get(name) or 0
    if type(value) is not int or value < 0:
        raise Refusal(f"{name!r} must be a whole number")
    return value


def inner(holder: Json, name: str) -> Json:
    value = holder.get(name) or {}
    if type(value) is not dict:
        raise Refusal(f"{name!r} must be an object")
    return value


def _object(text: bytes) -> Json:
    value = jsonio.parse(text, "it", exact=True)
    if type(value) is not dict:
        raise Refusal("it is not a JSON object")
    return value
