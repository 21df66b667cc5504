"""Anthropic's Messages."""

from collections.abc import Iterator

from tallygate.core.jsonio import Json
from tallygate.doors.llm.proposed.base import Ambiguous, Call, Reply, as_text, call, inner, position
from tallygate.models.request import objects


class MessagesReply(Reply):
    markers = (b'"tool_use"',)

    def _in_whole(self, reply: Json) -> Iterator[Call]:
        blocks = filter(_is_call, objects(reply, "content"))
        return (call(block.get("name"), block.get("input")) for block in blocks)

    def _in_stream(self) -> Iterator[Call]:
        blocks: dict[int, tuple[Json, list[str]]] = {}
        for event in self.parts:
            index, delta = position(event, "index"), inner(event, "delta")
            if event.get("type") == "message_start":
                yield from self._in_whole(inner(event, "message"))
            elif event.get("type") == "content_block_start":
                # The SDK goes by the order of the blocks, and other clients by their index.
                if blocks and index != next(reversed(blocks)) + 1:
                    raise Ambiguous("its blocks are not numbered in order")
                blocks[index] = inner(event, "content_block"), []
            elif delta.get("type") == "input_json_delta":
                if index not in blocks:
                    raise Ambiguous("some arguments belong to no call")
                blocks[index][1].append(as_text(delta.get("partial_json")))
        for block, fragments in blocks.values():
            if block.get("input") and any(fragments):
                raise Ambiguous("a call has two sets of arguments")
            if _is_call(block):
                yield call(block.get("name"), "".join(fragments) or block.get("input"))

    def _replace_in_whole(self, reply: Json, text: str) -> None:
        kept = [block for block in objects(reply, "content") if not _is_call(block)]
        reply["content"] = [*kept, {"type": "text", "text": text}]
        _end_turn(reply)

    def _replace_in_stream(self, text: str) -> Iterator[Json]:
        #: The new index of each block that stays, and the next one that is free once the text is out.
        moved: dict[int, int] = {}
        free = None
        for event in self.parts:
            kind, index = event.get("type"), position(event, "index")
            if any(map(_is_call, objects(opening := inner(event, "message"), "content"))):
                self._replace_in_whole(opening, text)
                free = len(opening["content"])
            elif kind == "content_block_start" and _is_call(inner(event, "content_block")):
                moved.pop(index, None)
                if free is None:
                    yield from _text_block(index, text)
                    free = index + 1
                continue
            elif kind == "content_block_start" and free is not None:
                moved[index], free = free, free + 1
            _end_turn(inner(event, "delta"))
            if free is None or not str(kind).startswith("content_block_"):
                yield event
            elif index in moved:
                yield event | {"index": moved[index]}


def _is_call(block: Json) -> bool:
    return block.get("type") == "tool_use"


def _end_turn(holder: Json) -> None:
    if holder.get("stop_reason") == "tool_use":
        holder["stop_reason"] = "end_turn"


def _text_block(index: int, text: str) -> Iterator[Json]:
    yield {"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}}
    yield {"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}}
    yield {"type": "content_block_stop", "index": index}
