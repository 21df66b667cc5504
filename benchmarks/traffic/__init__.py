"""What each connection sends, and how it checks the replies."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from benchmarks.catalog import Server
from benchmarks.client import Connection
from benchmarks.gateways.base import Gateway


@dataclass(frozen=True)
class Caller:
    connection: Connection
    call: Callable[[], Awaitable[float]]
    """Sends the next request, checks the reply, and returns the seconds to its last byte."""


class Traffic(Protocol):
    @property
    def servers(self) -> tuple[Server, ...]:
        """The MCP servers that a gateway must be started with. Chat needs none."""

    async def caller(self, gateway: Gateway) -> Caller: ...
