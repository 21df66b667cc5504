"""Writes a conversation as a Chat Completions or a Messages request, and reads the reply."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import structs

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.models.dialects import CHAT, MESSAGES, Dialect
from tallygate.runtime.events import Call, Message, Result, Turn
from tallygate.runtime.progress import OK

Said = Message | Turn | Result

_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")


class Offered(NamedTuple):
    name: str
    description: str
    schema: Json


def request(dialect: Dialect, system: str, said: Sequence[Said], tools: Sequence[Offered]) -> Json:
    """All but the model's name."""
    if dialect is MESSAGES:
        sides = groupby(said, lambda one: "assistant" if isinstance(one, Turn) else "user")
        messages = [
            {"role": role, "content": [block for one in side for block in _blocks(one)]}
            for role, side in sides
        ]
        body: Json = {"system": system, "messages": messages}
        shown = [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in tools]
    else:
        body = {"messages": [{"role": "system", "content": system}, *map(_chat_message, said)]}
        functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in tools)
        shown = [{"type": "function", "function": function} for function in functions]
    return body | {"tools": shown} if shown else body


def turn(dialect: Dialect, body: bytes) -> Turn:
    """Its calls do not yet say which tools they name."""
    try:
        read, stop = (_read_messages if dialect is MESSAGES else _read_chat)(jsonio.parse_object(body))
    except (Refusal, LookupError, TypeError, AttributeError):
        raise UpstreamFailed("the model's reply could not be read", code="model_reply_invalid") from None
    if stop in _CUT_OFF:
        raise Refusal("the model's reply was cut off at its output limit", code="model_reply_cut_off")
    if not (read.calls or read.text.strip()):
        raise Refusal("the model's reply was empty", code="model_reply_empty")
    return read


def with_arguments(said: Turn, by_place: Mapping[int, str]) -> Turn:
    """With other arguments for some calls, in the provider's own message too."""
    if not by_place:
        return said
    calls, native = list(said.calls), deepcopy(said.native)
    for place, text in by_place.items():
        calls[place] = replace(calls[place], arguments=text)
        if CHAT.name in native:
            native[CHAT.name]["tool_calls"][place]["function"]["arguments"] = text
        else:
            uses = [block for block in native[MESSAGES.name] if block["type"] == "tool_use"]
            uses[place]["input"] = jsonio.parse(text.encode())
    return structs.replace(said, calls=calls, native=native)


def _read_chat(reply: Json) -> tuple[Turn, object]:
    choice = reply["choices"][0]
    message = {name: value for name, value in choice["message"].items() if value not in (None, [])}
    calls = [
        _call(call["id"], call["function"]["name"], call["function"].get("arguments") or "{}")
        for call in message.get("tool_calls", ())
    ]
    text = _text(message.get("content") or message.get("refusal") or "")
    return Turn(text, calls, {CHAT.name: message | {"role": "assistant"}}), choice.get("finish_reason")


def _read_messages(reply: Json) -> tuple[Turn, object]:
    blocks = reply["content"]
    calls = [_call(b["id"], b["name"], dict(b["input"].items())) for b in blocks if b["type"] == "tool_use"]
    return Turn(_text(blocks), calls, {MESSAGES.name: blocks}), reply.get("stop_reason")


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content if block["type"] == "text")


def _call(call_id: object, name: object, arguments: object) -> Call:
    text = arguments if isinstance(arguments, str) else jsonio.encode(arguments).decode()
    return Call(str(call_id), str(name), text)


def _chat_message(said: Said) -> Json:
    if isinstance(said, Message):
        return {"role": "user", "content": said.text}
    if isinstance(said, Result):
        return {"role": "tool", "tool_call_id": said.call, "content": said.text}
    native: Json = _native(said, CHAT) or {"role": "assistant", "content": said.text}
    return native


def _blocks(said: Said) -> list[Json]:
    if isinstance(said, Result):
        failed = said.status != OK
        return [{"type": "tool_result", "tool_use_id": said.call, "content": said.text, "is_error": failed}]
    return (isinstance(said, Turn) and _native(said, MESSAGES)) or [{"type": "text", "text": said.text}]


def _native(said: Turn, dialect: Dialect) -> Any:
    if said.calls and dialect.name not in said.native:
        raise Refusal("the agent's model has moved to another API during this run", code="wrong_api")
    return said.native.get(dialect.name)
