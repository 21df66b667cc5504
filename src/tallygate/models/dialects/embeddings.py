"""Embeddings."""

import msgspec

from tallygate.budget import Tokens
from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.models.dialects.base import Count, Dialect, Reading, shaped
from tallygate.models.request import Request
from tallygate.models.routes import Route

_CHECKED = frozenset({"model", "input", "messages", "stream"})


class _Usage(msgspec.Struct):
    prompt_tokens: Count | None = None
    total_tokens: Count | None = None


class _Reply(msgspec.Struct):
    usage: object = None
    model: object = None


class _Reading(Reading):
    def whole(self, body: bytes) -> None:
        try:
            reply = msgspec.json.decode(body, type=_Reply)
        except msgspec.ValidationError:
            return
        except jsonio.UNREADABLE:
            raise Refusal("the provider's reply is not valid JSON") from None
        self.note_model(reply.model)
        usage = shaped(reply.usage, _Usage) or _Usage()
        counts = [count for count in (usage.prompt_tokens, usage.total_tokens) if count is not None]
        if counts:
            self.tokens, self.counted = Tokens(input=max(counts)), True


class Embeddings(Dialect):
    name = "embeddings"
    path = "/embeddings"
    reading = _Reading
    features = ("messages", "stream")

    def inspect(self, request: Request) -> None:
        jsonio.refuse_lookalike_keys(request.body, _CHECKED)
        request.flag(*self.features)
        request.outputs = 0
        if not isinstance(request.body.get("input"), str | list):
            raise Refusal("'input' must be text or a list")

    def limit_output(self, request: Request, route: Route, limit: int) -> Json:
        return {}
