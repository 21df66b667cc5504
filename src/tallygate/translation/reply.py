"""Turns a Messages reply into a chat completion."""

from dataclasses import dataclass, field

from tallygate.core import jsonio
from tallygate.core.errors import UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.translation.fields import present
from tallygate.translation.shapes import Block, Ending, Message, read_message
from tallygate.translation.thinking import Thinking

_FINISH_REASONS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}
_REFUSED = "The model declined this request."


@dataclass(slots=True)
class Piece:
    """A block, and the fragments of its thinking or its arguments that a stream has added."""

    block: Block
    fragments: list[str] = field(default_factory=list)


class Reply:
    """One reply. What a whole one and a stream have in common is here."""

    def __init__(self, created: int) -> None:
        """`created` is in seconds since 1970."""
        self._head: Json = {"id": "", "created": created, "model": ""}
        self._pieces: list[Piece] = []
        self._ending = Ending()
        self._counts: Json = {}

    def whole(self, body: bytes) -> bytes:
        message = read_message(body)
        self._begin(message)
        self._pieces += map(Piece, message.content)
        said = {
            "role": "assistant",
            "content": "".join(block.text for block in message.content) or None,
            "refusal": self._refusal(),
        }
        reasoning = "".join(block.thinking for block in message.content)
        said |= present(tool_calls=self._calls() or None, reasoning_content=reasoning or None)
        if said["content"] is None and "tool_calls" not in said and not said["refusal"]:
            said["content"] = ""
        choice = {"index": 0, "message": said, "logprobs": None, "finish_reason": self._finish_reason()}
        return jsonio.encode(
            self._head | {"object": "chat.completion", "choices": [choice], "usage": self._usage()}
        )

    def thinking(self) -> tuple[str, Thinking] | None:
        """What must go back with the results of its calls, and the id of the first call."""
        found, opening = Thinking(), True
        calls: list[str] = []
        for piece in self._pieces:
            if signed := _signed(piece):
                (found.opening if opening else found.later.setdefault(len(calls), [])).append(signed)
            else:
                opening = False
                calls += [piece.block.id] if piece.block.type == "tool_use" else []
        return (calls[0], found) if calls and found else None

    def _begin(self, message: Message) -> None:
        self._head |= {"id": message.id, "model": message.model}
        self._ending = message
        self._count(message.usage)

    def _count(self, usage: Json | None) -> None:
        """A stream's counts are running totals."""
        self._counts |= present(**usage or {})

    def _calls(self) -> list[Json]:
        return [_call(piece) for piece in self._pieces if piece.block.type == "tool_use"]

    def _finish_reason(self) -> str:
        reason = self._ending.stop_reason or ""
        if reason == "schema_enforcement_failed":
            raise UpstreamFailed("the model's reply did not match the schema that was asked for", code=reason)
        proposes = any(piece.block.type == "tool_use" for piece in self._pieces)
        return _FINISH_REASONS.get(reason, "tool_calls" if proposes else "stop")

    def _refusal(self) -> str | None:
        if self._ending.stop_reason != "refusal":
            return None
        details = self._ending.stop_details
        return (details and details.explanation) or _REFUSED

    def _usage(self) -> Json | None:
        """OpenAI counts the cached input as part of the prompt, and Anthropic beside it."""
        counts = self._counts
        if not counts:
            return None
        read, written = _tokens(counts, "cache_read_input"), _tokens(counts, "cache_creation_input")
        prompt, output = _tokens(counts, "input") + read + written, _tokens(counts, "output")
        reasoning = _tokens(counts.get("output_tokens_details"), "thinking")
        return {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "total_tokens": prompt + output,
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }


def _call(piece: Piece) -> Json:
    block = piece.block
    arguments = "".join(piece.fragments) or bytes(block.input).decode(errors="replace")
    return {"id": block.id, "type": "function", "function": {"name": block.name, "arguments": arguments}}


def _signed(piece: Piece) -> Json | None:
    block = piece.block
    if block.type == "thinking":
        text = block.thinking + "".join(piece.fragments)
        return {"type": block.type, "thinking": text, "signature": block.signature}
    return {"type": block.type, "data": block.data} if block.type == "redacted_thinking" else None


def _tokens(counts: object, kind: str) -> int:
    count = counts.get(f"{kind}_tokens") if isinstance(counts, dict) else None
    return count if type(count) is int else 0
