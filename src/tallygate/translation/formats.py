"""Carries `response_format`."""

from typing import Any

from tallygate.core.jsonio import Json
from tallygate.translation.fields import chosen, inner, optional, required

#: Messages has no counterpart of `json_object`, and a plea in the prompt would guarantee nothing.
_HAS_SCHEMA = {"text": False, "json_schema": True}
_SCHEMAS_BY_NAME = ("properties", "$defs", "definitions")
_SCHEMAS = ("items", "prefixItems", "anyOf", "oneOf")


def output_format(body: Json) -> Json | None:
    if not body.get("response_format"):
        return None
    given, at = inner(body, "", "response_format", {"type", "json_schema"})
    if not chosen(given, at, "type", _HAS_SCHEMA):
        return None
    # `name` is a label, and Messages is always strict.
    wanted, at = inner(given, at, "json_schema", {"name", "description", "schema", "strict"})
    schema = _closed(required(wanted, at, "schema", dict))
    purpose, own = optional(wanted, at, "description", str), schema.get("description")
    if purpose and purpose != own:
        schema["description"] = f"{purpose}\n\n{own}" if own else purpose
    return {"type": "json_schema", "schema": schema}


def _closed(schema: Any) -> Any:
    """Messages wants objects closed to unlisted members. What fits the closed schema fits the given one."""
    if type(schema) is list:
        return [_closed(entry) for entry in schema]
    if type(schema) is not dict:
        return schema
    closed = {name: _closed(value) if name in _SCHEMAS else value for name, value in schema.items()}
    for name in _SCHEMAS_BY_NAME:
        if type(schema.get(name)) is dict:
            closed[name] = {key: _closed(value) for key, value in schema[name].items()}
    if "properties" in schema:
        closed.setdefault("additionalProperties", False)
    return closed
