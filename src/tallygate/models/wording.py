"""Where each API keeps the text that a person reads. Thinking, signed blocks and tool calls are not that."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from tallygate.core.jsonio import Json
from tallygate.models.request import member, objects

#: One text that a stream writes bit by bit: the number of its choice, block or item, then which of its texts.
Lane = tuple[str, str]

_SEQUENCE_NUMBER = re.compile(rb'("sequence_number": ?)(\d{1,12})')
_IN_CITATION = ("cited_text", "content", "title", "document_title", "filename", "source", "url")


class Spot(NamedTuple):
    holder: Json
    key: str
    #: What holds the text's `logprobs`, which spell it out once more.
    owner: Json
    #: None for a text that is complete.
    lane: Lane | None = None
    #: It is from a source that the reply cites.
    cited: bool = False

    @property
    def text(self) -> str:
        return str(self.holder[self.key])

    def rewrite(self, text: str) -> None:
        self.holder[self.key] = text
        if logprobs := self.owner.get("logprobs"):
            self.owner["logprobs"] = [] if type(logprobs) is list else None


class Wording(ABC):
    @abstractmethod
    def in_reply(self, reply: Json) -> Iterator[Spot]: ...

    @abstractmethod
    def in_event(self, event: Json) -> Iterator[Spot]: ...

    @abstractmethod
    def ends(self, event: Json, lane: Lane) -> bool:
        """No more of that text follows the event."""

    @abstractmethod
    def sequel(self, event: Json, spot: Spot) -> Json:
        """A new event that goes on with the text at `spot`, and says nothing else."""

    def renumbered(self, frame: bytes, by: int) -> bytes:
        """An event that follows so many new ones."""
        return frame


def _spots(holder: Json, keys: tuple[str, ...], owner: Json, number: Any = None) -> Iterator[Spot]:
    for key in keys:
        if type(holder.get(key)) is str and holder[key]:
            yield Spot(holder, key, owner, None if number is None else (str(number), key))


def _cited(*citations: Json) -> Iterator[Spot]:
    """A stream sends each one whole."""
    for citation in citations:
        for holder in (citation, member(citation, "url_citation")):
            yield from (spot._replace(cited=True) for spot in _spots(holder, _IN_CITATION, holder))


class _Chat(Wording):
    def in_reply(self, reply: Json) -> Iterator[Spot]:
        for choice in objects(reply, "choices"):
            yield from self._in_message(member(choice, "message"), choice, None)

    def in_event(self, event: Json) -> Iterator[Spot]:
        for choice in objects(event, "choices"):
            yield from self._in_message(member(choice, "delta"), choice, choice.get("index") or 0)

    def ends(self, event: Json, lane: Lane) -> bool:
        ended = (choice for choice in objects(event, "choices") if choice.get("finish_reason"))
        return bool(event.get("error")) or any(str(choice.get("index") or 0) == lane[0] for choice in ended)

    def sequel(self, event: Json, spot: Spot) -> Json:
        key = "refusal" if spot.key == "refusal" else "content"
        choice = {"index": spot.owner.get("index") or 0, "delta": {key: spot.text}, "finish_reason": None}
        return {name: value for name, value in event.items() if name != "usage"} | {"choices": [choice]}

    def _in_message(self, message: Json, choice: Json, number: Any) -> Iterator[Spot]:
        yield from _spots(message, ("content", "refusal"), choice, number)
        if type(message.get("content")) is list:
            for part in objects(message, "content"):
                for spot in _spots(part, ("text",), choice, number):
                    yield spot._replace(lane=spot.lane and (spot.lane[0], "content"))
        if message.get("annotations"):
            yield from _cited(*objects(message, "annotations"))


class _Messages(Wording):
    def in_reply(self, reply: Json) -> Iterator[Spot]:
        for block in objects(reply, "content"):
            yield from _spots(block, ("text",), block)
            if block.get("citations"):
                yield from _cited(*objects(block, "citations"))

    def in_event(self, event: Json) -> Iterator[Spot]:
        yield from self.in_reply(member(event, "message"))
        for name in ("content_block", "delta"):
            part = member(event, name)
            yield from _spots(part, ("text",), event, event.get("index") or 0)
            if "citation" in part or "citations" in part:
                yield from _cited(member(part, "citation"), *objects(part, "citations"))

    def ends(self, event: Json, lane: Lane) -> bool:
        if event.get("type") == "content_block_stop":
            return str(event.get("index") or 0) == lane[0]
        return event.get("type") in ("message_delta", "message_stop", "error")

    def sequel(self, event: Json, spot: Spot) -> Json:
        delta = {"type": "text_delta", "text": spot.text}
        return {"type": "content_block_delta", "index": event.get("index") or 0, "delta": delta}


class _Responses(Wording):
    def in_reply(self, reply: Json) -> Iterator[Spot]:
        yield from _spots(reply, ("output_text",), reply)
        for item in objects(reply, "output"):
            yield from self._in_item(item)

    def in_event(self, event: Json) -> Iterator[Spot]:
        kind = event.get("type")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            lane = (str(event.get("output_index") or 0), str(event.get("content_index") or 0))
            yield from (spot._replace(lane=lane) for spot in _spots(event, ("delta",), event))
        elif kind in ("response.output_text.done", "response.refusal.done"):
            yield from _spots(event, ("text", "refusal"), event)
        elif kind == "response.output_text.annotation.added":
            yield from _cited(member(event, "annotation"))
        else:
            yield from self._in_part(member(event, "part"))
            yield from self._in_item(member(event, "item"))
            yield from self.in_reply(member(event, "response"))

    def ends(self, event: Json, lane: Lane) -> bool:
        kind = str(event.get("type"))
        if kind.endswith(".done"):
            return str(event.get("output_index") or 0) == lane[0]
        return kind in ("response.completed", "response.incomplete", "response.failed", "error")

    def sequel(self, event: Json, spot: Spot) -> Json:
        return event | {"logprobs": []} if "logprobs" in event else dict(event)

    def renumbered(self, frame: bytes, by: int) -> bytes:
        return _SEQUENCE_NUMBER.sub(lambda found: b"%s%d" % (found[1], int(found[2]) + by), frame)

    def _in_item(self, item: Json) -> Iterator[Spot]:
        if item.get("type") == "message":
            for part in objects(item, "content"):
                yield from self._in_part(part)

    def _in_part(self, part: Json) -> Iterator[Spot]:
        if part.get("type") in ("output_text", "refusal"):
            yield from _spots(part, ("text", "refusal"), part)
            if part.get("annotations"):
                yield from _cited(*objects(part, "annotations"))


#: By the dialect's name.
WORDINGS: dict[str, Wording] = {"chat": _Chat(), "messages": _Messages(), "responses": _Responses()}
