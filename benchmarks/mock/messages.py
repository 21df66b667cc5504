"""Anthropic's Messages, with the same answers as Chat Completions."""

import functools

import msgspec

from benchmarks.catalog import Json
from benchmarks.mock import MODEL
from benchmarks.mock.chat import PROMPT_TOKENS, read, words
from benchmarks.mock.http import END_OF_STREAM, Exchange, event

_ENVELOPE = {"id": "msg_bench", "type": "message", "role": "assistant", "model": MODEL}
_STOP = {"stop_reason": "end_turn", "stop_sequence": None}


def answer(exchange: Exchange) -> None:
    request, opening, chunks, gap_ms = read(exchange)
    if request.stream:
        exchange.stream((_start() + _text(opening), *_later_frames(chunks)), gap_ms / 1000)
        return
    content = [{"type": "text", "text": opening + "".join(words(chunks))}]
    exchange.reply(msgspec.json.encode(_ENVELOPE | _STOP | {"content": content, "usage": _usage(chunks)}))


@functools.cache
def _start() -> bytes:
    message = _ENVELOPE | dict.fromkeys(_STOP) | {"content": [], "usage": _usage(1)}
    block = {"type": "text", "text": ""}
    return _event("message_start", message=message) + _event(
        "content_block_start", index=0, content_block=block
    )


@functools.cache
def _later_frames(chunks: int) -> tuple[bytes, ...]:
    ending = (
        _event("content_block_stop", index=0),
        _event("message_delta", delta=_STOP, usage=_usage(chunks)),
        _event("message_stop"),
        END_OF_STREAM,
    )
    return (*map(_text, words(chunks)), b"".join(ending))


def _text(text: str) -> bytes:
    return _event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})


def _event(name: str, **fields: object) -> bytes:
    return event(msgspec.json.encode({"type": name, **fields}), name)


def _usage(chunks: int) -> Json:
    return {"input_tokens": PROMPT_TOKENS, "output_tokens": chunks}
