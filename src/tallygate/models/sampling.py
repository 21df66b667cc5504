"""Answers an MCP server's sampling request with a metered call, charged to the caller that it serves."""

from typing import Any

from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, UpstreamFailed, quoted
from tallygate.core.jsonio import Json
from tallygate.models.calls import ModelCalls
from tallygate.models.dialects import CHAT, MESSAGES
from tallygate.models.request import Request, count, member, objects
from tallygate.models.routes import Route

_STOP_REASONS = {"length": "maxTokens", "max_tokens": "maxTokens", "stop_sequence": "stopSequence"}


async def sample(calls: ModelCalls, caller: Caller, route_name: str, params: Json) -> Json:
    """`params` and the result are those of `sampling/createMessage`. The server cannot pick the model."""
    if params.get("tools"):
        raise Refusal("sampling with tools is not offered")
    route = (await calls.planner(caller)).route(route_name)
    dialect = MESSAGES if route.endpoint.settings.speaks == "anthropic" else CHAT
    body = _body(params, route, for_messages=dialect is MESSAGES)
    request = Request(jsonio.encode(body), {b"x-tallygate-feature": b"sampling"}, on_behalf=True)
    answer, _ = await calls.call(caller, dialect, request)
    if answer.status != 200:
        raise UpstreamFailed(f"the model's provider answered {answer.status}")
    reply = jsonio.parse_object(answer.body)
    if dialect is MESSAGES:
        text = "".join(block.get("text") or "" for block in objects(reply, "content"))
        stop = reply.get("stop_reason")
    else:
        choice = (objects(reply, "choices") or [{}])[0]
        text = member(choice, "message").get("content") or ""
        stop = choice.get("finish_reason")
    content = {"type": "text", "text": text}
    return {
        "role": "assistant",
        "content": content,
        "model": route_name,
        "stopReason": _STOP_REASONS.get(str(stop), "endTurn"),
    }


def _body(params: Json, route: Route, *, for_messages: bool) -> Json:
    messages: list[Json] = []
    for message in objects(params, "messages", required=True):
        content = message.get("content")
        parts = [_part(part, for_messages) for part in (content if isinstance(content, list) else [content])]
        messages.append(
            {"role": "assistant" if message.get("role") == "assistant" else "user", "content": parts}
        )
    limit = min(count(params, "maxTokens") or route.output_limit, route.output_limit)
    body: Json = {"model": route.name, "messages": messages}
    system, stop = params.get("systemPrompt"), params.get("stopSequences")
    if for_messages:
        body |= {"max_tokens": limit, "system": system, "stop_sequences": stop}
    else:
        messages[:0] = [{"role": "system", "content": system}] if system else []
        body |= {
            "stop": stop,
            **CHAT.limit_output(Request(jsonio.encode({"model": route.name}), {}), route, limit),
        }
    return {name: value for name, value in body.items() if value is not None}


def _part(part: Any, for_messages: bool) -> Json:
    match part:
        case {"type": "text", "text": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "image", "data": str(data), "mimeType": str(kind)} if for_messages:
            return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}
        case {"type": "image", "data": str(data), "mimeType": str(kind)}:
            return {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}}
    other = part.get("type") if isinstance(part, dict) else None
    raise Refusal(f"sampling takes text and images, not {quoted(other)}")
