"""MCP tool calls and tool lists."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from benchmarks.catalog import TOOLS, Json, Server
from benchmarks.client import Connection
from benchmarks.errors import expect
from benchmarks.gateways.base import Gateway
from benchmarks.traffic import Caller
from benchmarks.traffic.session import Session

ONE_SERVER = (Server("bench", 100),)

_numbers = itertools.count(1)


class _Text(msgspec.Struct):
    text: str


class _CallResult(msgspec.Struct, rename="camel"):
    content: list[_Text]
    is_error: bool = False


class _Definition(msgspec.Struct, rename="camel"):
    name: str
    input_schema: msgspec.Raw


class _Page(msgspec.Struct, rename="camel"):
    tools: list[_Definition]
    next_cursor: str | None = None


@dataclass(frozen=True)
class ToolCall:
    tool: str
    arguments: Callable[[int], Json]
    """Gets a number that no other call of the run has."""
    servers: tuple[Server, ...] = ONE_SERVER

    async def caller(self, gateway: Gateway) -> Caller:
        connection, session = await _connect(gateway)
        name = gateway.tool_name(self.tool)

        async def call() -> float:
            arguments = self.arguments(next(_numbers))
            params = {"name": name, "arguments": arguments}
            result, reply = await session.request("tools/call", params, _CallResult)
            expect("result", result, _CallResult([_Text(TOOLS[self.tool].answer(arguments))]))
            return reply.seconds

        return Caller(connection, call)


@dataclass(frozen=True)
class ToolList:
    """One call is the whole list, however many pages a gateway cuts it into."""

    servers: tuple[Server, ...] = ONE_SERVER

    async def caller(self, gateway: Gateway) -> Caller:
        connection, session = await _connect(gateway)
        wanted = sum(server.tool_count for server in self.servers)

        async def call() -> float:
            names: set[str] = set()
            params: Json = {}
            seconds = 0.0
            while True:
                page, reply = await session.request("tools/list", params, _Page)
                names.update([tool.name for tool in page.tools])
                seconds += reply.seconds
                if page.next_cursor is None:
                    expect("distinct tools", len(names), wanted)
                    return seconds
                params = {"cursor": page.next_cursor}

        return Caller(connection, call)


async def _connect(gateway: Gateway) -> tuple[Connection, Session]:
    connection = Connection(gateway.mcp_endpoint())
    session = Session(connection)
    await session.open()
    return connection, session
