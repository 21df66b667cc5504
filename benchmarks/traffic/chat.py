"""Chat Completions requests, streamed and not."""

from dataclasses import dataclass
from typing import ClassVar

import msgspec

from benchmarks.catalog import Json, Server, definitions
from benchmarks.client import Connection, Reply
from benchmarks.errors import expect
from benchmarks.gateways.base import Gateway
from benchmarks.mock import MESSAGES_MODEL
from benchmarks.mock.chat import PROMPT_TOKENS, receipt, words
from benchmarks.text import Language
from benchmarks.traffic import Caller
from benchmarks.traffic.conversations import Conversation


class _Message(msgspec.Struct, frozen=True):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message = _Message()
    delta: _Message = _Message()


class _Usage(msgspec.Struct):
    prompt_tokens: int
    completion_tokens: int


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


_decode = msgspec.json.Decoder(_Completion).decode


@dataclass(frozen=True)
class Chat:
    size: int = 1_000
    """Bytes in a request, tools included."""
    tools: int = 0
    grows: bool = False
    """Whether a request repeats the last one and adds a turn. Otherwise all its messages are new."""
    language: Language = "english"
    stream: bool = False
    chunks: int = 40
    """The reply's length, at a word a chunk."""
    gap_ms: int = 0
    translated: bool = False
    """Whether the model behind the gateway speaks Messages."""

    servers: ClassVar[tuple[Server, ...]] = ()

    async def caller(self, gateway: Gateway) -> Caller:
        connection = Connection(gateway.chat_endpoint())
        fields = self._fixed_fields(MESSAGES_MODEL if self.translated else gateway.model)
        size = self.size - len(fields.get("tools", b""))
        conversation = Conversation(size, self.language, self.chunks, self.gap_ms)
        requests = conversation.growing() if self.grows else conversation.always_new()
        rest = "".join(words(self.chunks))

        async def call() -> float:
            number, messages = next(requests)
            reply = await connection.post(msgspec.json.encode(fields | {"messages": messages}))
            text, usage = _read_stream(reply) if self.stream else _read_whole(reply)
            expect("text", text, receipt(number, len(messages), self.tools) + rest)
            expect("usage", usage, _Usage(PROMPT_TOKENS, self.chunks))
            return reply.seconds

        return Caller(connection, call)

    def _fixed_fields(self, model: str) -> Json:
        fields: Json = {"model": model}
        if self.stream:
            fields |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.tools:
            tools = [_function(tool) for tool in definitions(self.tools)]
            fields["tools"] = msgspec.Raw(msgspec.json.encode(tools))
        return fields


def _function(tool: Json) -> Json:
    function = {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
    return {"type": "function", "function": function}


def _read_whole(reply: Reply) -> tuple[str, _Usage | None]:
    completion = _decode(reply.checked_body())
    return "".join(choice.message.content or "" for choice in completion.choices), completion.usage


def _read_stream(reply: Reply) -> tuple[str, _Usage | None]:
    events = reply.events()
    expect("last event", events[-1:], [b"[DONE]"])
    chunks = [_decode(event) for event in events[:-1]]
    text = "".join([choice.delta.content or "" for chunk in chunks for choice in chunk.choices])
    return text, next((chunk.usage for chunk in reversed(chunks) if chunk.usage), None)
