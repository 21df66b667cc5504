"""What the harness needs to know about a program under test."""

import json
from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import ClassVar

from benchmarks import install
from benchmarks.catalog import Json, Server
from benchmarks.client import Endpoint
from benchmarks.mock import MODEL
from benchmarks.processes import Command, ProcessTree, free_port, serving

LAUNCHERS = install.ROOT / "benchmarks" / "launchers"


class Gateway(ABC):
    """One configuration of a program: for chat, or with `servers` for MCP."""

    name: ClassVar[str]
    packages: ClassVar[tuple[str, ...]] = ()
    model: ClassVar[str] = MODEL
    warm_up_requests: ClassVar[int] = 0
    """How many requests a new process needs before its cost settles."""

    def __init__(self, folder: Path, upstream: str, servers: tuple[Server, ...]) -> None:
        self.folder = folder
        self.upstream = upstream
        self.servers = servers
        self.port = free_port()
        self.installed = install.CACHE / self.name

    @classmethod
    def install(cls) -> None:
        install.python_packages(cls.name, cls.packages)

    @abstractmethod
    def command(self) -> Command:
        """Writes the config files that the command names."""

    def environment(self) -> dict[str, str]:
        return {}

    async def prepare(self) -> None:
        """Does what an operator does once, before the start that is timed."""
        self.folder.mkdir(parents=True)

    def serving(self) -> AbstractAsyncContextManager[ProcessTree]:
        return serving(self.command(), self.port, self.folder, self.environment())

    def chat_endpoint(self) -> Endpoint:
        raise NotImplementedError(f"{self.name} serves no chat")

    def mcp_endpoint(self) -> Endpoint:
        raise NotImplementedError(f"{self.name} serves no MCP")

    def tool_name(self, tool: str) -> str:
        return tool

    def write_yaml(self, name: str, config: Json) -> Path:
        path = self.folder / name
        # JSON is YAML.
        path.write_text(json.dumps(config, indent=2))
        return path
