"""Reads an MCP tool result."""

from contextlib import suppress
from typing import Any

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json


def texts(result: Json) -> list[str]:
    """The text of its content blocks, embedded resources included."""
    content = result.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    holders = (block.get("resource", block) for block in blocks)
    return [held["text"] for held in holders if isinstance(held, dict) and isinstance(held.get("text"), str)]


def data(result: Json) -> Any:
    """What a contract's paths lead into: structured content, else the one text block, as JSON if it is."""
    found = result.get("structuredContent")
    if found is None and len(only := texts(result)) == 1:
        found = only[0]
        with suppress(Refusal):
            found = jsonio.parse(found.encode(), exact=True)
    return found
