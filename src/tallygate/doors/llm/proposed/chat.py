"""Chat Completions."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tallygate.core.jsonio import Json
from tallygate.doors.llm.proposed.base import Ambiguous, Call, Reply, as_text, call, inner, position
from tallygate.models.request import objects

_HOLDERS = ("tool_calls", "function_call")
#: The older API's one call has no index, and must not be joined to another's fragments.
_LEGACY = -1


class ChatReply(Reply):
    markers = (b'"tool_calls"', b'"function_call"')
    names_events = False

    def _in_whole(self, reply: Json) -> Iterator[Call]:
        for choice in objects(reply, "choices"):
            yield from (_joined([entry]) for _, entry in _entries(inner(choice, "message")))

    def _in_stream(self) -> Iterator[Call]:
        fragments: defaultdict[tuple[int, int], list[Json]] = defaultdict(list)
        for chunk in self.parts:
            for choice in objects(chunk, "choices"):
                for index, entry in _entries(inner(choice, "delta")):
                    fragments[position(choice, "index"), index].append(entry)
        return map(_joined, fragments.values())

    def _replace_in_whole(self, reply: Json, text: str) -> None:
        for choice in objects(reply, "choices"):
            if _strip(choice, message := inner(choice, "message")):
                _append(message, f"\n\n{text}" if message.get("content") else text)

    def _replace_in_stream(self, text: str) -> Iterator[Json]:
        told = set()
        for chunk in self.parts:
            for choice in objects(chunk, "choices"):
                delta, index = inner(choice, "delta"), position(choice, "index")
                if _strip(choice, delta) and index not in told:
                    told.add(index)
                    # It goes on from whatever text the client already has.
                    _append(delta, f"\n\n{text}")
            yield chunk


def _entries(message: Json) -> Iterator[tuple[int, Json]]:
    yield from ((position(entry, "index"), entry) for entry in objects(message, "tool_calls"))
    if legacy := inner(message, "function_call"):
        yield _LEGACY, {"function": legacy}


def _joined(fragments: list[Json]) -> Call:
    """Given two ids or names at one index, some clients join them, some keep one, and some see two calls."""
    kinds = [(kind, inner(part, kind)) for part in fragments for kind in ("function", "custom")]
    bodies = [body for _, body in kinds if body]
    _only([part.get("id") for part in fragments])
    free_text = _only([kind for kind, body in kinds if body]) == "custom"
    text = "".join(as_text(body.get("input" if free_text else "arguments")) for body in bodies)
    return call(_only([body.get("name") for body in bodies]), text, free_text=free_text)


def _only(values: list[Any]) -> Any:
    given = [value for value in values if value]
    if any(value != given[0] for value in given):
        raise Ambiguous("two calls share one index")
    return given[0] if given else None


def _strip(choice: Json, message: Json) -> bool:
    """True if there were calls to take out."""
    if choice.get("finish_reason") in _HOLDERS:
        choice["finish_reason"] = "stop"
    removed = [message.pop(name, None) for name in _HOLDERS]
    return any(removed)


def _append(message: Json, text: str) -> None:
    content = message.get("content") or ""
    message["content"] = (
        [*content, {"type": "text", "text": text}] if type(content) is list else f"{content}{text}"
    )
