"""Reads the packs that come with the gateway, each at most once."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from ruamel.yaml import YAML

from tallygate.config.contracts import Contract
from tallygate.config.fields import Section

Words = Annotated[frozenset[str], BeforeValidator(str.split)]


class PackedTool(Section):
    """A tool as its real server lists it."""

    needs: Words = frozenset()
    """The paths of the arguments that every version of it has."""
    knows: Words = frozenset()
    """Those that it may have besides. Any other argument could be a target that the contract misses."""
    folders: Literal["always", "scratch"] | None = None
    """When the server's own folders join the contract's `allow`."""
    contract: Contract
    """What it does."""


class ServerPack(Section):
    """Contracts for one MCP server."""

    note: str
    """What a reviewer should know before accepting it."""
    shapes: dict[str, Contract] = Field(default_factory=dict)
    """A place for YAML anchors that several tools share."""
    tools: dict[str, PackedTool]
    """By name."""


class AgentPack(Section):
    """Contracts for the tools that are built into one agent."""

    tools: dict[str, Contract]
    """By name, without a namespace."""


@cache
def server_packs() -> Mapping[str, ServerPack]:
    return {name: ServerPack.model_validate(data) for name, data in _read("servers").items()}


@cache
def agent_packs() -> Mapping[str, AgentPack]:
    return {name: AgentPack.model_validate(data) for name, data in _read("agents").items()}


def allowing(contract: Contract, targets: list[str]) -> Contract:
    return contract.model_copy(update={"allow": [*contract.allow, *targets]})


def _read(folder: str) -> dict[str, Any]:
    found = sorted((files("tallygate.config.packs") / folder).iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): YAML(typ="safe").load(file.read_bytes()) for file in found}
