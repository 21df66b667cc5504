"""Responses."""

from msgspec import Struct

from tallygate.budget import Tokens
from tallygate.core import jsonio, sse
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.models import content
from tallygate.models.dialects.base import SERVER_EXTRAS, Count, Dialect, Reading, Step, shaped, split_prompt
from tallygate.models.request import BUILT_IN_TOOL_TOKENS, TOOL_PROMPT_TOKENS, Request, count, member, objects
from tallygate.models.routes import Route

_UNGUARDED = (
    *("background", "background_options", "conversation", "prompt", "multi_agent", "storage_routing"),
    *("n", "max_tokens", "max_completion_tokens", *SERVER_EXTRAS),
)
_CHECKED = frozenset(
    {*_UNGUARDED, "model", "input", "instructions", "stream", "max_output_tokens", "max_tool_calls", "tools"}
    | {"previous_response_id", "prompt_cache_key", "prompt_cache_options"}
    | {"service_tier", "context_management"}
)
_TOOL = frozenset(
    {"type", "name", "description", "parameters", "strict", "tools", "environment", "execution"}
)
_DEFINED_BY_CALLER = ("function", "custom", "namespace")
_RUN_BY_CALLER = ("local_shell", "apply_patch", "computer", "computer_use_preview", "tool_search", "clock")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
#: An item with none of these has its content at the provider.
_INLINE = ("content", "encrypted_content", "call_id", "action", "tools")
#: Items that are whole without any.
_SELF_CONTAINED = (
    *("reasoning_deadline", "current_time_reminder", "configuration_update", "compaction_trigger"),
    *("tool_search_call", "tool_search_output", "local_shell_call_output"),
)
_UPDATE = frozenset({"add", "replace", "definition"})


class _Writes(Struct):
    ttl_12h_tokens: Count | None = None


class _Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_tokens_details: _Writes | None = None
    reasoning_tokens: Count | None = None


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count
    input_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None


class _Searches(Struct):
    num_requests: Count


class _ToolUsage(Struct):
    web_search: _Searches


class _Reading(Reading):
    markers = (
        b"response.created",
        b"response.output_item.",
        b'"error"',
        *(name.encode() for name in _ENDINGS),
    )

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._searches: set[str] = set()

    def whole(self, body: bytes) -> None:
        self._response(jsonio.parse_object(body, "the provider's reply"))

    def event(self, data: bytes) -> Step:
        event = jsonio.parse_object(data, "an event from the provider")
        kind = event.get("type")
        if kind == "error" or (kind is None and event.get("error")):
            self.failed = True
            return Step.END
        if kind == "response.created":
            self._open(member(event, "response"))
        elif kind in _ENDINGS:
            self._response(member(event, "response"))
            self.failed = kind == "response.failed"
            return Step.END
        return Step.HOLD if self._item(member(event, "item")) else Step.PASS

    def _open(self, response: Json) -> None:
        self._keep(response)
        self.note_model(response.get("model"))

    def _response(self, response: Json) -> None:
        self._open(response)
        for item in objects(response, "output"):
            self._item(item)
        if usage := shaped(response.get("usage"), _Usage):
            details = usage.input_tokens_details or _Details()
            long = (details.cache_write_tokens_details or _Writes()).ttl_12h_tokens
            prompt = split_prompt(usage.input_tokens, details.cached_tokens, details.cache_write_tokens, long)
            reasoning = (usage.output_tokens_details or _Details()).reasoning_tokens or 0
            self.tokens = Tokens(*prompt, usage.output_tokens, reasoning, self._billed_searches(response))
            self.counted = True
            self.note_served("service_tier", response.get("service_tier"), "default")

    def _billed_searches(self, response: Json) -> int:
        """An item that only opens a page is not billed, so the provider's own count comes first."""
        if not (self.request.searches or self._searches):
            return 0
        counted = shaped(response.get("tool_usage"), _ToolUsage)
        return counted.web_search.num_requests if counted else len(self._searches)

    def _item(self, item: Json) -> bool:
        """True for a call that the client is to run."""
        self._keep(item)
        if item.get("type") == "web_search_call":
            self._searches.add(str(item.get("id")))
        if type(item.get("encrypted_content")) is str:
            self.sealed.append(item["encrypted_content"])
        if type(item.get("call_id")) is str and item["call_id"] not in self.calls:
            self.calls.append(item["call_id"])
        if "call_id" in item:
            return not ran_at_provider(item)
        return item.get("type") in ("function_call", "custom_tool_call")

    def _keep(self, stored: Json) -> None:
        if self.request.body.get("store") is not False and type(stored.get("id")) is str:
            self.stored.append(stored["id"])


class Responses(Dialect):
    name = "responses"
    path = "/responses"
    reading = _Reading
    features = (*_UNGUARDED, "service_tier")

    def inspect(self, request: Request) -> None:
        body = request.body
        jsonio.refuse_lookalike_keys(body, _CHECKED)
        request.output_limit = count(body, "max_output_tokens")
        request.flag(*_UNGUARDED)
        request.price_by("service_tier", "auto", "default")
        request.refer(body.get("previous_response_id"), "previous_response_id")
        cache = member(body, "prompt_cache_options", frozenset({"comparison_response_id"}))
        request.refer(cache.get("comparison_response_id"), "comparison_response_id")
        if body.get("context_management"):
            request.readings = request.outputs = 2
        _read_tools(request, body)
        for name in ("instructions", "input"):
            if type(body.get(name)) is not str:
                items = objects(body, name)
                content.survey(request, items, _read_tools)
                _read_ids(request, items)

    def limit_output(self, request: Request, route: Route, limit: int) -> Json:
        return {"max_output_tokens": limit}

    def error_event(self, refusal: Refusal) -> bytes:
        """The documented members, and the nested form that makes the SDK raise."""
        nested = self.error(refusal)
        event = {**nested["error"], **nested, "type": "error", "sequence_number": 0}
        return sse.write(jsonio.encode(event), b"error")


def ran_at_provider(item: Json) -> bool:
    """These have a `call_id` too, but come with their output."""
    kind = item.get("type")
    if kind in ("tool_search_call", "tool_search_output"):
        return item.get("execution") == "server"
    return kind in ("clock_call", "clock_call_output")


def _read_ids(request: Request, items: list[Json]) -> None:
    for item in items:
        kind = item.get("type")
        is_reference = kind in (None, "item_reference") and "role" not in item
        if is_reference or not (any(map(item.get, _INLINE)) or kind in _SELF_CONTAINED):
            request.refer(item.get("id"), "id")
        elif type(item.get("id")) is str:
            request.labels.append(item["id"])


def _defined_by(update: Json) -> list[Json]:
    changes = member(update, "tools", _UPDATE)
    entries = objects(changes, "add") + objects(changes, "replace")
    for entry in entries:
        jsonio.refuse_lookalike_keys(entry, _UPDATE)
    return [member(entry, "definition", _TOOL) for entry in entries if "definition" in entry]


def _read_tools(request: Request, holder: Json) -> None:
    tools = _defined_by(holder) if holder.get("type") == "configuration_update" else objects(holder, "tools")
    request.prompt_tokens += TOOL_PROMPT_TOKENS if tools else 0
    for tool in tools:
        jsonio.refuse_lookalike_keys(tool, _TOOL)
        kind = str(tool.get("type"))
        request.tools.append(tool.get("name", kind))
        if kind in _DEFINED_BY_CALLER:
            _read_tools(request, tool)
            continue
        request.prompt_tokens += BUILT_IN_TOOL_TOKENS
        if kind.startswith("web_search"):
            request.bound_searches()
            request.hands_on_search |= holder is not request.body
        elif kind == "shell" and member(tool, "environment", _TOOL).get("type") in (None, "local"):
            continue
        elif kind not in _RUN_BY_CALLER:
            request.unguarded.append(f"tools.{kind}")
