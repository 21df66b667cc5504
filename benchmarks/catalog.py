"""The tools that the mock offers, and the contracts that Tallygate is given for them."""

import functools
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from benchmarks.text import passage

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    """A tool that a workload calls."""

    parameters: Mapping[str, str]
    """The JSON type of each argument."""
    answer: Callable[[Json], str]
    """The result's text. The mock sends it, and the load checks for it."""
    contract: Json


@dataclass(frozen=True)
class Server:
    name: str
    tool_count: int

    def url(self, upstream: str) -> str:
        return f"{upstream}/mcp/{self.name}/{self.tool_count}"


@functools.cache
def _document(size: int) -> str:
    return passage(size, random.Random(0))


TOOLS = {
    "echo": Tool({"text": "string"}, lambda arguments: arguments["text"], {"effect": "read"}),
    # A write with a target that the flow must vouch for, and an operation.
    "save_note": Tool(
        {"path": "string", "text": "string"},
        lambda arguments: f"Saved {arguments['path']}",
        {"effect": "write", "targets": ["path"], "allow": ["/notes/"]},
    ),
    "read_document": Tool(
        {"title": "string", "size": "integer"},
        lambda arguments: arguments["title"] + _document(arguments["size"]),
        {"effect": "read"},
    ),
}


def definitions(count: int) -> list[Json]:
    """MCP definitions of about 450 bytes each: TOOLS, then tools that nothing calls."""
    filler = {"query": "string", "limit": "integer", "archived": "boolean"}
    parameters = {name: tool.parameters for name, tool in TOOLS.items()}
    parameters |= {f"lookup_{number}": filler for number in range(count - len(TOOLS))}
    chance = random.Random(0)
    return [_definition(name, types, chance) for name, types in parameters.items()]


def _definition(name: str, types: Mapping[str, str], chance: random.Random) -> Json:
    properties = {key: {"type": kind, "description": passage(40, chance)} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)[:1]}
    return {"name": name, "description": passage(100, chance), "inputSchema": schema}
