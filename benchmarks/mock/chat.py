"""Chat Completions.

The last message says what to answer, because it is the one thing that every gateway passes on. The answer
opens with a receipt for what arrived, so a gateway that drops messages or mixes up replies is caught.
"""

import asyncio
import functools
import random
import re

import msgspec

from benchmarks.catalog import Json
from benchmarks.mock import MODEL
from benchmarks.mock.http import END_OF_STREAM, Exchange, event
from benchmarks.text import passage

PROMPT_TOKENS = 250

_ORDER = re.compile(rb"Request (\d+): (\d+) chunks, (\d+) ms apart\.")
_ENVELOPE = {"id": "chatcmpl-bench", "created": 1_700_000_000, "model": MODEL}


class Request(msgspec.Struct):
    messages: list[msgspec.Raw]
    system: str | list[msgspec.Raw] | None = None
    tools: list[msgspec.Raw] | None = None
    stream: bool | None = None
    stream_options: Json | None = None


_decode = msgspec.json.Decoder(Request).decode


def order(number: int, chunks: int, gap_ms: int) -> str:
    return f"Request {number}: {chunks} chunks, {gap_ms} ms apart. "


def receipt(number: int, messages: int, tools: int) -> str:
    return f"Reply {number} to {messages} messages and {tools} tools."


@functools.cache
def words(chunks: int) -> tuple[str, ...]:
    """What follows the receipt, a chunk each."""
    return tuple(f" {word}" for word in passage(chunks * 20, random.Random(0)).split()[: chunks - 1])


def read(exchange: Exchange) -> tuple[Request, str, int, int]:
    """The request in either API, its receipt, and the chunks and the gap that it orders."""
    request = _decode(exchange.body)
    found = _ORDER.search(bytes(request.messages[-1]))
    assert found is not None, "the last message holds no order"
    number, chunks, gap_ms = map(int, found.groups())
    messages = len(request.messages) + bool(request.system)
    return request, receipt(number, messages, len(request.tools or ())), chunks, gap_ms


def answer(exchange: Exchange) -> None:
    request, opening, chunks, gap_ms = read(exchange)
    if request.stream:
        with_usage = bool((request.stream_options or {}).get("include_usage"))
        first = _delta({"role": "assistant", "content": opening})
        exchange.stream((first, *_later_frames(chunks, with_usage)), gap_ms / 1000)
        return
    message = {"role": "assistant", "content": opening + "".join(words(chunks))}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    body = _ENVELOPE | {"object": "chat.completion", "choices": [choice], "usage": _usage(chunks)}
    if gap_ms:
        asyncio.get_running_loop().call_later(
            chunks * gap_ms / 1000, exchange.reply, msgspec.json.encode(body)
        )
    else:
        exchange.reply(msgspec.json.encode(body))


@functools.cache
def _later_frames(chunks: int, with_usage: bool) -> tuple[bytes, ...]:
    usage = _chunk({"choices": [], "usage": _usage(chunks)}) if with_usage else b""
    ending = _delta({}, "stop") + usage + event(b"[DONE]") + END_OF_STREAM
    return (*(_delta({"content": word}) for word in words(chunks)), ending)


def _delta(delta: Json, finish_reason: str | None = None) -> bytes:
    return _chunk({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})


def _chunk(fields: Json) -> bytes:
    return event(msgspec.json.encode(_ENVELOPE | {"object": "chat.completion.chunk"} | fields))


def _usage(chunks: int) -> Json:
    total = PROMPT_TOKENS + chunks
    return {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": chunks, "total_tokens": total}
