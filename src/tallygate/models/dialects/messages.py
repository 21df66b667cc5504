"""Anthropic's Messages."""

from msgspec import Struct
from msgspec.structs import astuple

from tallygate.budget import Tokens
from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.models import content
from tallygate.models.dialects.base import SERVER_EXTRAS, Count, Dialect, Reading, Step, error_type, shaped
from tallygate.models.request import (
    BUILT_IN_TOOL_TOKENS,
    DEFAULT_SEARCHES,
    TOOL_PROMPT_TOKENS,
    Request,
    count,
    member,
    objects,
)
from tallygate.models.routes import Route

_UNGUARDED = (
    *("container", "mcp_servers", "billing_policy", "resumption", "user_profile_id"),
    *("n", "max_completion_tokens", *SERVER_EXTRAS),
)
_UNGUARDED_HEADERS = (b"anthropic-workspace-id", b"anthropic-user-profile-id")
_CHECKED = frozenset(
    {*_UNGUARDED, "model", "messages", "system", "stream", "max_tokens", "tools", "thinking", "thread"}
    | {"diagnostics", "context_management", "speed", "inference_geo"}
)
_INNER = frozenset(
    {"type", "name", "description", "input_schema", "max_uses", "previous_message_id", "edits"}
)
_RUN_BY_CALLER = ("bash_", "text_editor_", "computer_", "browser_toolset_", "memory_", "wait_")


class _Details(Struct):
    ephemeral_1h_input_tokens: Count | None = None
    thinking_tokens: Count | None = None
    web_search_requests: Count | None = None


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count
    type: str | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: _Details | None = None
    output_tokens_details: _Details | None = None
    server_tool_use: _Details | None = None
    iterations: "list[_Usage] | None" = None

    def tokens(self) -> Tokens:
        written = self.cache_creation_input_tokens or 0
        long = (self.cache_creation or _Details()).ephemeral_1h_input_tokens or 0
        own = Tokens(
            *(self.input_tokens, self.cache_read_input_tokens or 0, max(written - long, 0), long),
            self.output_tokens,
            (self.output_tokens_details or _Details()).thinking_tokens or 0,
            (self.server_tool_use or _Details()).web_search_requests or 0,
        )
        # Compaction is billed, but stands outside the totals.
        extra = [step.tokens() for step in self.iterations or () if step.type == "compaction"]
        return Tokens(*map(sum, zip(*map(astuple, (own, *extra)), strict=True))) if extra else own


class _Reading(Reading):
    markers = (b"message_", b"content_block_start", b"signature_delta", b"compaction_delta", b'"error"')

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._usage: Json = {}

    def whole(self, body: bytes) -> None:
        self._message(jsonio.parse_object(body, "the provider's reply"))
        self.counted = self.tokens is not None

    def event(self, data: bytes) -> Step:
        event = jsonio.parse_object(data, "an event from the provider")
        match event.get("type"):
            case "message_start":
                return Step.HOLD if self._message(member(event, "message")) else Step.PASS
            case "content_block_start":
                return Step.HOLD if self._block(member(event, "content_block")) else Step.PASS
            case "content_block_delta":
                self._block(member(event, "delta"))
            case "message_delta":
                self.counted = self._count(event) and self.tokens is not None
            case "message_stop" | "error" as kind:
                self.failed = kind == "error"
                return Step.END
        return Step.PASS

    def _message(self, message: Json) -> bool:
        self._count(message)
        self.note_model(message.get("model"))
        if self.request.body.keys() & {"thread", "diagnostics"} and type(message.get("id")) is str:
            self.stored.append(message["id"])
        proposals = [self._block(block) for block in objects(message, "content")]
        return any(proposals)

    def _block(self, block: Json) -> bool:
        """True for a call that the client is to run."""
        if sealed := _last_sealed(block):
            self.sealed.append(sealed)
        if block.get("type") == "tool_use":
            self.calls.append(str(block.get("id")))
        return block.get("type") == "tool_use"

    def _count(self, holder: Json) -> bool:
        """A stream's counts are running totals, so a later one replaces an earlier one."""
        usage = holder.get("usage")
        if type(usage) is not dict:
            return False
        self._usage |= {name: value for name, value in usage.items() if value is not None}
        self.note_served("speed", usage.get("speed"), "standard")
        known = shaped(self._usage, _Usage)
        self.tokens = known.tokens() if known else None
        return usage.get("output_tokens") is not None


class Messages(Dialect):
    name = "messages"
    api = "anthropic"
    path = "/messages"
    reading = _Reading
    features = (*_UNGUARDED, *(name.decode() for name in _UNGUARDED_HEADERS), "speed", "inference_geo")
    keep_alive = sse.write(b'{"type":"ping"}', b"ping")

    def inspect(self, request: Request) -> None:
        body = request.body
        jsonio.refuse_lookalike_keys(body, _CHECKED)
        request.output_limit = count(body, "max_tokens", least=0)
        request.output_needed = (count(member(body, "thinking", _INNER), "budget_tokens", least=0) or -1) + 1
        request.flag(*_UNGUARDED)
        request.unguarded += (name.decode() for name in _UNGUARDED_HEADERS if name in request.headers)
        request.price_by("speed", "standard")
        request.price_by("inference_geo", "global")
        for name in ("thread", "diagnostics"):
            request.refer(member(body, name, _INNER).get("previous_message_id"), "previous_message_id")
        edits = objects(member(body, "context_management", _INNER), "edits")
        if any(str(edit.get("type")).startswith("compact") for edit in edits):
            request.readings = request.outputs = 2
        _read_tools(request, body)
        content.survey(request, body.get("system"), _read_tools)
        content.survey(request, objects(body, "messages", required=True), _read_tools)

    def limit_output(self, request: Request, route: Route, limit: int) -> Json:
        return {"max_tokens": limit}

    def error(self, refusal: Refusal) -> Json:
        kind = "request_too_large" if refusal.status == 413 else error_type(refusal, "api_error")
        return {"type": "error", "error": {"type": kind, "message": str(refusal), "code": refusal.code}}

    def error_event(self, refusal: Refusal) -> bytes:
        return sse.write(jsonio.encode(self.error(refusal)), b"error")


def _last_sealed(block: Json) -> str | None:
    """What a request that ends with this block is known by. A search's results each have their own."""
    results = block.get("content")
    if type(results) is list and results and type(results[-1]) is dict:
        block = results[-1]
    return content.sealed_in(block)


def _read_tools(request: Request, holder: Json) -> None:
    tools = objects(holder, "tools")
    request.prompt_tokens += TOOL_PROMPT_TOKENS if tools else 0
    for tool in tools:
        jsonio.refuse_lookalike_keys(tool, _INNER)
        kind = str(tool.get("type") or "custom")
        request.tools.append(tool.get("name", kind))
        if kind == "custom":
            continue
        request.prompt_tokens += BUILT_IN_TOOL_TOKENS
        # The provider reads the prompt again after each tool that it runs itself.
        if kind.startswith("tool_search_tool"):
            request.readings += 2
        elif kind.startswith("web_search_") and holder is request.body:
            searches = count(tool, "max_uses")
            if searches is None:
                tool["max_uses"] = searches = DEFAULT_SEARCHES
                request.changes["tools"] = tools
            request.searches += searches
            request.readings += searches
        elif not kind.startswith(_RUN_BY_CALLER):
            request.unguarded.append(f"tools.{kind}")
