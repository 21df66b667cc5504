"""Chat Completions."""

import re

from msgspec import Struct

from tallygate.budget import Tokens
from tallygate.core import jsonio
from tallygate.core.jsonio import Json
from tallygate.models import content
from tallygate.models.dialects.base import SERVER_EXTRAS, Count, Dialect, Reading, Step, shaped, split_prompt
from tallygate.models.request import TOOL_PROMPT_TOKENS, Request, count, member, objects
from tallygate.models.routes import Route

_LIMITS = ("max_tokens", "max_completion_tokens")
_UNGUARDED = ("audio", "prediction", *SERVER_EXTRAS)
_CHECKED = frozenset(
    {*_LIMITS, *_UNGUARDED, "model", "messages", "stream", "stream_options", "n", "tools", "functions"}
    | {"modalities", "service_tier", "web_search_options", "prompt_cache_key"}
)
_STREAM_OPTIONS = frozenset({"include_usage"})
_TOOL = frozenset({"type", "function", "custom"})
_GEMINI_DEFAULT_TIER = "standard"
_OPENAI_MODEL = re.compile(r"gpt-(?!oss)|chatgpt|codex|o\d|ft:")


class _Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None


class _Usage(Struct):
    prompt_tokens: Count
    #: Gemini leaves it out when all of the output was thinking.
    completion_tokens: Count | None = None
    total_tokens: Count | None = None
    prompt_cache_hit_tokens: Count | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


_NO_DETAILS = _Details()


class _Reading(Reading):
    markers = (b"prompt_tokens", b"[DONE]", b'"error"', b'"tool_calls"', b'"function_call"')

    def whole(self, body: bytes) -> None:
        reply = jsonio.parse_object(body, "the provider's reply")
        self._usage(reply)
        self.counted = self.tokens is not None
        self._proposes(reply, "message")

    def event(self, data: bytes) -> Step:
        if data.strip() == b"[DONE]":
            self.counted = self.tokens is not None
            return Step.END
        chunk = jsonio.parse_object(data, "an event from the provider")
        if chunk.get("error"):
            self.failed = True
            return Step.END
        if self._usage(chunk) and not chunk.get("choices"):
            self.counted = self.finished = True
            return Step.DROP if "stream_options" in self.request.changes else Step.HOLD
        return Step.HOLD if self._proposes(chunk, "delta") else Step.PASS

    def _proposes(self, reply: Json, part: str) -> bool:
        found = False
        for choice in objects(reply, "choices"):
            message = member(choice, part)
            calls = objects(message, "tool_calls")
            self.calls += (call["id"] for call in calls if type(call.get("id")) is str and call["id"])
            found = found or bool(calls or message.get("function_call"))
        return found

    def _usage(self, reply: Json) -> bool:
        self.note_model(reply.get("model"))
        usage = reply.get("usage") and shaped(reply["usage"], _Usage)
        if not usage or (usage.completion_tokens is None and usage.total_tokens is None):
            return False
        tier = reply.get("service_tier")
        self.note_served("service_tier", "default" if tier == _GEMINI_DEFAULT_TIER else tier, "default")
        written = usage.completion_tokens or 0
        # Gemini and others leave reasoning out of the completion, but not out of the total.
        unseen = max((usage.total_tokens or 0) - usage.prompt_tokens - written, 0)
        details = usage.prompt_tokens_details or _NO_DETAILS
        cached = details.cached_tokens or usage.prompt_cache_hit_tokens
        self.tokens = Tokens(
            *split_prompt(usage.prompt_tokens, cached, details.cache_write_tokens),
            written + unseen,
            (usage.completion_tokens_details or _NO_DETAILS).reasoning_tokens or unseen,
            self.request.searches,
        )
        return True


class Chat(Dialect):
    name = "chat"
    path = "/chat/completions"
    reading = _Reading
    features = (*_UNGUARDED, "modalities", "service_tier")

    def inspect(self, request: Request) -> None:
        body = request.body
        jsonio.refuse_lookalike_keys(body, _CHECKED)
        limits = [limit for name in _LIMITS if (limit := count(body, name)) is not None]
        request.output_limit = max(limits, default=None)
        request.outputs = count(body, "n") or 1
        request.flag(*_UNGUARDED)
        request.price_by("service_tier", "auto", "default", _GEMINI_DEFAULT_TIER)
        if body.get("modalities") not in (None, ["text"]):
            request.unguarded.append("modalities")
        if body.get("web_search_options") is not None:
            request.searches = 1
        if request.stream:
            options = member(body, "stream_options", _STREAM_OPTIONS)
            if options.get("include_usage") is not True:
                request.changes["stream_options"] = {**options, "include_usage": True}
        _read_tools(request, body)
        content.survey(request, objects(body, "messages", required=True), _read_tools)

    def limit_output(self, request: Request, route: Route, limit: int) -> Json:
        given = {
            name: min(request.body[name], limit) for name in _LIMITS if request.body.get(name) is not None
        }
        obeyed = route.endpoint.limit_field
        if obeyed == "max_tokens":
            return {obeyed: limit} | given
        return given or {obeyed or _LIMITS[bool(_OPENAI_MODEL.match(route.public_model))]: limit}


def _read_tools(request: Request, holder: Json) -> None:
    tools = objects(holder, "tools")
    if tools or holder.get("functions"):
        request.prompt_tokens += TOOL_PROMPT_TOKENS
    for tool in tools:
        jsonio.refuse_lookalike_keys(tool, _TOOL)
        request.tools.append(member(tool, str(tool.get("type", "function"))).get("name"))
        if tool.get("type", "function") not in ("function", "custom"):
            request.unguarded.append(f"tools.{tool['type']}")
