"""Turns a Chat Completions request into a Messages request."""

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.translation.conversation import Conversation
from tallygate.translation.fields import Untranslatable, chosen, inner, number, only, optional, present
from tallygate.translation.formats import output_format
from tallygate.translation.tools import tool_members

#: The `anthropic-version` to send. Later ones reject `temperature` and `top_p` for every model.
VERSION = b"2023-06-01"

#: Messages' own, which clients of other gateways put in `extra_body`.
_AS_THEY_ARE = ("thinking", "top_k", "cache_control")
_READ = frozenset(
    {"model", "messages", "stream", "stream_options", "max_tokens", "max_completion_tokens", "stop"}
    | {"temperature", "top_p", "tools", "tool_choice", "parallel_tool_calls", "response_format"}
    | {"reasoning_effort", "user", "safety_identifier", "prompt_cache_key", *_AS_THEY_ARE}
)
_DEFAULTS: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "store": (False,),
    "modalities": (["text"],),
    "service_tier": ("auto", "default"),
    "verbosity": ("medium",),
    "function_call": ("none", "auto"),
    "prompt_cache_retention": ("in_memory",),
}
_EFFORTS = {"none": None, "minimal": "low"} | {
    name: name for name in ("low", "medium", "high", "xhigh", "max")
}


def to_messages(body: Json) -> Json:
    """With no `max_tokens` if the client set no limit. `body` is not changed, but shares its values."""
    only(body, "", _READ, _DEFAULTS)
    # Empty, it is not idle: it turns searching on.
    if body.get("web_search_options") is not None:
        raise Untranslatable("web_search_options")
    conversation = Conversation(body)
    if optional(body, "", "prompt_cache_key", str):
        conversation.cache_all()
    effort, thinking = _reasoning(body)
    made = present(
        model=body.get("model"),
        system=conversation.system or None,
        messages=conversation.turns,
        stream=body.get("stream") or None,
        max_tokens=_limit(body),
        stop_sequences=_stops(body),
        temperature=_sampling(body, "temperature"),
        top_p=_sampling(body, "top_p"),
        thinking=thinking,
        output_config=present(effort=effort, format=output_format(body)) or None,
        metadata=_metadata(body),
    )
    return made | tool_members(body) | present(**{name: body.get(name) for name in _AS_THEY_ARE})


def wants_usage(body: Json) -> bool:
    if body.get("stream_options") is None:
        return False
    options, at = inner(body, "", "stream_options", {"include_usage", "include_obfuscation"})
    return bool(optional(options, at, "include_usage", bool))


def _limit(body: Json) -> float | None:
    limits = {name: number(body, name) for name in ("max_tokens", "max_completion_tokens")}
    for name, limit in limits.items():
        if limit is not None and limit < 1:
            raise Refusal(f"{name!r} must be at least 1")
    return min(filter(None, limits.values()), default=None)


def _stops(body: Json) -> list[str] | None:
    given = body.get("stop") or []
    stops = given if isinstance(given, list) else [given]
    if not all(type(stop) is str for stop in stops):
        raise Refusal("'stop' must be text or a list of texts")
    return stops or None


def _sampling(body: Json, name: str) -> float | None:
    """The default of both APIs is left out, since newer models reject even that."""
    value = number(body, name)
    if value is not None and not 0 <= value <= 1:
        raise Untranslatable(name, hint="keep it from 0 to 1")
    return None if value == 1 else value


def _reasoning(body: Json) -> tuple[str | None, Json | None]:
    if body.get("reasoning_effort") is None:
        return None, None
    effort = chosen(body, "", "reasoning_effort", _EFFORTS)
    return effort, {"type": "adaptive" if effort else "disabled"}


def _metadata(body: Json) -> Json | None:
    users = {user for name in ("user", "safety_identifier") if (user := optional(body, "", name, str))}
    if len(users) > 1:
        raise Untranslatable("user", hint="send it or 'safety_identifier', not both")
    return {"user_id": users.pop()} if users else None
