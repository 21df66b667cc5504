"""A scripted model's turn, spelled as each API's reply and as its stream."""

import json
import uuid
from dataclasses import dataclass, field


@dataclass
class Call:
    name: str
    arguments: dict | str
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:20]}")
    #: Further members of the Responses item, such as `namespace`. With type `custom_tool_call`, give text.
    extra: dict = field(default_factory=dict)

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Turn:
    text: str = "Hello, 世界"
    calls: list[Call] = field(default_factory=list)
    input: int = 10
    output: int = 5
    #: Replaces the usage object. False leaves it out.
    usage: dict | bool = True
    #: Anthropic's thinking signature, or OpenAI's encrypted reasoning.
    sealed: str | None = None
    searches: int = 0
    #: What it says that it is from. Default: the model that was asked.
    model: str | None = None
    #: Further members of an OpenAI reply.
    more: dict = field(default_factory=dict)

    def named(self, body):
        return body["model"] if self.model is None else self.model

    def counts(self, **usual):
        return usual if self.usage is True else self.usage or None


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def event(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False, separators=(',', ':'))}\n\n".encode()


def chat(turn, body):
    head = {"id": "chatcmpl-1", "created": 1, "model": turn.named(body), **turn.more}
    usage = turn.counts(
        prompt_tokens=turn.input, completion_tokens=turn.output, total_tokens=turn.input + turn.output
    )
    reason = "tool_calls" if turn.calls else "stop"
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.text}}
        for c in turn.calls
    ]
    message = {"role": "assistant", "content": turn.text or None} | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": reason}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    deltas = [{"role": "assistant", "content": ""}, *({"content": part} for part in halves(turn.text))]
    for index, call in enumerate(turn.calls):
        opening = {
            "index": index,
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": ""},
        }
        deltas.append({"tool_calls": [opening]})
        deltas += (
            {"tool_calls": [{"index": index, "function": {"arguments": part}}]} for part in halves(call.text)
        )
    head["object"] = "chat.completion.chunk"
    chunks = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
    if usage and (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({**head, "choices": [], "usage": usage})
    return whole, [*map(event, chunks), b"data: [DONE]\n\n"]


def messages(turn, body):
    usage = turn.counts(input_tokens=turn.input, output_tokens=turn.output)
    if turn.searches:
        usage["server_tool_use"] = {"web_search_requests": turn.searches, "web_fetch_requests": 0}
    blocks = []
    if turn.sealed:
        thinking = {"type": "thinking", "thinking": ""}
        signed = {"signature": turn.sealed}
        blocks.append(
            (thinking | signed, thinking | {"signature": ""}, [{"type": "signature_delta", **signed}])
        )
    if turn.text:
        deltas = [{"type": "text_delta", "text": part} for part in halves(turn.text)]
        blocks.append(({"type": "text", "text": turn.text}, {"type": "text", "text": ""}, deltas))
    for call in turn.calls:
        use = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in halves(call.text)]
        blocks.append((use | {"input": call.arguments}, use, deltas))
    stop = {"stop_reason": "tool_use" if turn.calls else "end_turn", "stop_sequence": None}
    head = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": turn.named(body),
    }
    whole = {**head, "content": [block for block, _, _ in blocks], **stop, "usage": usage}
    opening = {**head, "content": [], "stop_reason": None, "usage": usage and usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    for index, (_, start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})
    closing = usage and {"output_tokens": usage["output_tokens"], "input_tokens": None}
    events += [{"type": "message_delta", "delta": stop, "usage": closing}, {"type": "message_stop"}]
    return whole, [event(data, named=True) for data in events]


def _items(turn):
    """(finished item, opening item, events in between)."""
    if turn.sealed:
        item = {"type": "reasoning", "summary": [], "encrypted_content": turn.sealed}
        yield item, item, []
    for _ in range(turn.searches):
        item = {"type": "web_search_call", "action": {"type": "search", "query": "q"}}
        yield item, item, []
    if turn.text:
        part = {"type": "output_text", "text": turn.text, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [part]}
        events = [{"type": "response.content_part.added", "content_index": 0, "part": part | {"text": ""}}]
        delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
        yield item, item | {"content": []}, events + [delta | {"delta": text} for text in halves(turn.text)]
    for call in turn.calls:
        custom = call.extra.get("type") == "custom_tool_call"
        name, kind = (
            ("input", "custom_tool_call_input") if custom else ("arguments", "function_call_arguments")
        )
        item = {"type": "function_call", "call_id": call.id, "name": call.name, name: call.text, **call.extra}
        yield (
            item,
            item | {name: ""},
            [{"type": f"response.{kind}.delta", "delta": text} for text in halves(call.text)],
        )


def responses(turn, body):
    usage = turn.counts(
        input_tokens=turn.input, output_tokens=turn.output, total_tokens=turn.input + turn.output
    )
    head = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": 1,
        "model": turn.named(body),
    }
    head |= {"error": None, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True, **turn.more}
    events, output = (
        [{"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}],
        [],
    )
    for index, (item, opening, between) in enumerate(_items(turn)):
        named, at = {"id": f"item_{uuid.uuid4().hex}"}, {"output_index": index}
        output.append(item | named | {"status": "completed"})
        events.append({"type": "response.output_item.added", **at, "item": opening | named})
        events += (data | at | {"item_id": named["id"]} for data in between)
        events.append({"type": "response.output_item.done", **at, "item": output[-1]})
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    events.append({"type": "response.completed", "response": whole})
    return whole, [
        event(data | {"sequence_number": number}, named=True) for number, data in enumerate(events)
    ]
