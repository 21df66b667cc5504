"""Carries the tools, and the choice among them."""

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.translation.fields import chosen, each, inner, only, optional, required
from tallygate.translation.parts import cache_mark

_MODES = {"auto": "auto", "none": "none", "required": "any"}
_TOOL_FIELDS = frozenset({"function", "cache_control"})
_FUNCTION_FIELDS = frozenset({"name", "description", "parameters", "strict"})
_FUNCTION = {"type": ("function",)}


def tool_members(body: Json) -> Json:
    tools = [_tool(*entry) for entry in each(body, "", "tools")]
    choice, allowed = _choice(body)
    serial = optional(body, "", "parallel_tool_calls", bool) is False
    if allowed is not None:
        tools = [tool for tool in tools if tool["name"] in allowed]
    if not tools:
        if choice["type"] in ("any", "tool"):
            raise Refusal("'tool_choice' asks for a call, but there are no 'tools' to call")
        return {}
    if serial and choice["type"] != "none":
        choice["disable_parallel_tool_use"] = True
    return {"tools": tools, "tool_choice": choice}


def _tool(tool: Json, at: str) -> Json:
    only(tool, at, _TOOL_FIELDS, _FUNCTION)
    function, within = inner(tool, at, "function", _FUNCTION_FIELDS)
    schema = optional(function, within, "parameters", dict) or {"properties": {}}
    made: Json = {
        "name": required(function, within, "name", str),
        "input_schema": schema if "type" in schema else {"type": "object", **schema},
    }
    if description := optional(function, within, "description", str):
        made["description"] = description
    if optional(function, within, "strict", bool):
        made["strict"] = True
    return made | cache_mark(tool, at) if "cache_control" in tool else made


def _choice(body: Json) -> tuple[Json, set[str] | None]:
    """Also the only tools that may be called, if it names some. Messages can only be not shown the others."""
    given, at = body.get("tool_choice"), "tool_choice."
    if given is None:
        return {"type": "auto"}, None
    if type(given) is not dict:
        return {"type": chosen(body, "", "tool_choice", _MODES)}, None
    if given.get("type") != "allowed_tools":
        return {"type": "tool", "name": _named(given, at)}, None
    only(given, at, {"type", "allowed_tools"})
    allowed, at = inner(given, at, "allowed_tools", {"mode", "tools"})
    names = {_named(*entry) for entry in each(allowed, at, "tools")}
    return {"type": chosen(allowed, at, "mode", _MODES)}, names


def _named(choice: Json, at: str) -> str:
    only(choice, at, {"function"}, _FUNCTION)
    function, at = inner(choice, at, "function", {"name"})
    return required(function, at, "name", str)
