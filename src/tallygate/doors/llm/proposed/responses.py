"""Responses. A stream spells each call several times, and clients differ in which they act on."""

from collections import defaultdict
from collections.abc import Iterator

from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.doors.llm.proposed.base import Ambiguous, Call, Reply, as_text, call, inner, position
from tallygate.models.dialects.responses import ran_at_provider
from tallygate.models.request import objects

#: The member that holds the arguments, for the calls of tools that the caller defined.
_ARGUMENTS = {"function_call": "arguments", "custom_tool_call": "input"}
_DELTAS = ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta")
_TOTALS = ("response.function_call_arguments.done", "response.custom_tool_call_input.done")
_ADDED, _DONE = "response.output_item.added", "response.output_item.done"


class ResponsesReply(Reply):
    markers = (b'"call_id"', b'_call"')

    @property
    def response(self) -> Json:
        last = self.parts[-1] if self.parts else {}
        return inner(last, "response") if self.streamed else last

    def items(self) -> list[Json]:
        """The calls that the provider has stored."""
        return _calls_in(self.response)

    def _in_whole(self, reply: Json) -> Iterator[Call]:
        return map(_call, _calls_in(reply))

    def _in_stream(self) -> Iterator[Call]:
        final = {str(item.get("call_id")): item for item in self.items()}
        if len(final) < len(self.items()):
            raise Ambiguous("two calls share one id")
        by_index: defaultdict[int, list[Json]] = defaultdict(list)
        for event in self.parts:
            if event.get("type") in (*_DELTAS, *_TOTALS) or _is_call(inner(event, "item")):
                by_index[position(event, "output_index")].append(event)
        for events in by_index.values():
            yield _agreed(events, final)
        yield from map(_call, final.values())

    def _replace_in_whole(self, reply: Json, text: str) -> None:
        _replace(reply, _message(text))

    def _replace_in_stream(self, text: str) -> Iterator[Json]:
        first = position(self.parts[0], "sequence_number")
        for number, event in enumerate(self._with_message(_message(text)), first):
            yield event | {"sequence_number": number}

    def _with_message(self, message: Json) -> Iterator[Json]:
        gone = {position(event, "output_index") for event in self.parts if _is_call(inner(event, "item"))}
        kept = [item for item in objects(self.response, "output") if not _is_call(item)]
        at = min(gone, default=len(kept))
        yield from _message_events(message, at)
        for event in self.parts:
            index = position(event, "output_index")
            if response := inner(event, "response"):
                _replace(response, message, at)
            if "output_index" not in event and "item" not in event and "item_id" not in event:
                yield event
            elif index not in gone and event.get("type") not in (*_DELTAS, *_TOTALS):
                yield event | {"output_index": index - sum(at < other < index for other in gone)}


def _is_call(item: Json) -> bool:
    kind = str(item.get("type"))
    if kind in _ARGUMENTS:
        return True
    return bool(item.get("call_id")) and not (kind.endswith("_output") or ran_at_provider(item))


def _calls_in(response: Json) -> list[Json]:
    return [item for item in objects(response, "output") if _is_call(item)]


def _call(item: Json) -> Call:
    """A tool that the provider defines, such as `shell`, is named by its type."""
    kind = str(item.get("type"))
    if member := _ARGUMENTS.get(kind):
        given, namespace = item.get(member), item.get("namespace")
        return call(item.get("name"), given, free_text=member == "input", namespace=namespace)
    given = item.get("action") or item.get("operation") or item.get("arguments")
    return call(kind.removesuffix("_call"), given or {"actions": item.get("actions")})


def _agreed(events: list[Json], final: dict[str, Json]) -> Call:
    """The one call that all these events spell. It is taken out of `final`."""
    added, done = ([inner(e, "item") for e in events if e.get("type") == kind] for kind in (_ADDED, _DONE))
    if len(added) > 1 or len(done) > 1:
        raise Ambiguous("two calls share one index")
    ids = {str(item.get("call_id")) for item in added + done}
    done += (final.pop(call_id) for call_id in ids & final.keys())
    if not done:
        raise Ambiguous("a call was never finished")
    item = done[0]
    if member := _ARGUMENTS.get(str(item.get("type"))):
        written = "".join(as_text(e.get("delta")) for e in events if e.get("type") in _DELTAS)
        texts = [written, *(e.get(member) for e in events if e.get("type") in _TOTALS)]
        done += (item | {member: text} for text in texts if text)
        done += (start | {member: start.get(member) or item.get(member)} for start in added)
    if len(set(map(_call, done))) > 1:
        raise Ambiguous("its events do not agree on a call")
    return _call(item)


def _replace(response: Json, message: Json, at: int | None = None) -> None:
    output = [item for item in objects(response, "output") if not _is_call(item)]
    output.insert(len(output) if at is None else at, message)
    response["output"] = output


def _message(text: str) -> Json:
    part = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
    item = {"id": new_id("msg"), "type": "message", "role": "assistant", "status": "completed"}
    return item | {"content": [part]}


def _message_events(message: Json, index: int) -> Iterator[Json]:
    (part,) = message["content"]
    at = {"item_id": message["id"], "output_index": index, "content_index": 0}
    yield {"type": _ADDED, "output_index": index, "item": message | {"status": "in_progress", "content": []}}
    yield {"type": "response.content_part.added", **at, "part": part | {"text": ""}}
    yield {"type": "response.output_text.delta", **at, "delta": part["text"], "logprobs": []}
    yield {"type": "response.output_text.done", **at, "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", **at, "part": part}
    yield {"type": _DONE, "output_index": index, "item": message}
