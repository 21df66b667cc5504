"""Checks a Messages request against the `anthropic` SDK's types, and the rules that types cannot hold."""

import types
import typing
from collections.abc import Iterable
from functools import cache

from typing_extensions import get_type_hints, is_typeddict

#: Gone from the SDK, but taken under the first version of the API.
SAMPLING = {"temperature", "top_p", "top_k"}


@cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)


def fits(value, kind):
    """Unlike pydantic, it refuses unknown members and looks into every iterable."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if is_typeddict(kind):
        fields = _fields(kind)
        needed = {name for name, field in fields.items() if typing.get_origin(field) is typing.Required}
        known = type(value) is dict and needed <= value.keys() <= fields.keys()
        return known and all(fits(member, fields[name]) for name, member in value.items())
    if origin is dict:
        return type(value) is dict
    if origin in (list, Iterable) or getattr(origin, "__name__", "") in ("SequenceNotStr", "Sequence"):
        return type(value) is list and all(fits(entry, arguments[0]) for entry in value)
    return kind is object or type(value) is kind


def check(body, version="2023-06-01"):
    from anthropic.types.message_create_params import MessageCreateParams

    typed = {name: value for name, value in body.items() if name not in SAMPLING or version != "2023-06-01"}
    assert fits(typed, MessageCreateParams), body
    unanswered = []
    for turn in body["messages"]:
        content = turn["content"]
        blocks = [{"type": "text", "text": content}] if type(content) is str else content
        assert blocks
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert [block.get("tool_use_id") for block in blocks[: len(unanswered)]] == unanswered
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return body
