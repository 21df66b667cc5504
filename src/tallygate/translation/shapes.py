"""What is read of a Messages reply."""

from collections.abc import Callable
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct, field

from tallygate.core import jsonio
from tallygate.core.errors import UpstreamFailed

T = TypeVar("T")


class Block(Struct):
    type: str = ""
    text: str = ""
    thinking: str = ""
    signature: str = ""
    data: str = ""
    id: str = ""
    name: str = ""
    #: Unparsed, so that numbers keep their digits.
    input: Raw = Raw(b"{}")


class StopDetails(Struct):
    explanation: str | None = None


class Ending(Struct):
    stop_reason: str | None = None
    stop_details: StopDetails | None = None


class Delta(Ending):
    text: str = ""
    thinking: str = ""
    signature: str = ""
    partial_json: str = ""


class Message(Ending, kw_only=True):
    id: str = ""
    model: str = ""
    content: list[Block]
    usage: dict[str, object] | None = None


class Event(Struct):
    type: str = ""
    index: int = 0
    delta: Delta = field(default_factory=Delta)
    content_block: Block | None = None
    message: Message | None = None
    usage: dict[str, object] | None = None


def _reader(shape: type[T]) -> Callable[[bytes], T]:
    decode = msgspec.json.Decoder(shape).decode

    def read(data: bytes) -> T:
        try:
            return decode(data)
        except jsonio.UNREADABLE as error:
            raise unreadable(str(error)) from None

    return read


def unreadable(why: str) -> UpstreamFailed:
    return UpstreamFailed(f"the provider's reply could not be translated: {why}", code="unreadable_reply")


read_message, read_event = _reader(Message), _reader(Event)
