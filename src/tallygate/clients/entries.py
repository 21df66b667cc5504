"""Finds the MCP servers in a client's config file, whichever client that is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from tallygate.clients import files
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

#: Claude Desktop, Claude Code and Cursor; Codex; then VS Code's mcp.json, settings and workspace files.
_PLACES = (
    ("mcpServers",),
    ("mcp_servers",),
    ("servers",),
    ("mcp", "servers"),
    ("mcp.servers",),
    ("settings", "mcp", "servers"),
)
_PROJECT_FOLDERS = (".vscode", ".cursor", ".codex")


@dataclass(frozen=True)
class Entry:
    name: str
    settings: Any
    #: The project that it belongs to. None for a server that is set up for the user.
    project: Path | None
    #: VS Code's prompts for `${input:ID}`, by id.
    inputs: dict[str, Json]
    #: Codex hands `${...}` in arguments to the program as it stands.
    expands_arguments: bool = True
    disabled: bool = False


def read(path: Path) -> list[Entry]:
    document = files.parse(path, files.read_text(path))
    entries = list(_entries(document, _project_of(path.absolute())))
    if not entries:
        raise Refusal(
            f"{path} has no MCP servers",
            code="no_servers",
            hint="they are looked for under mcpServers, servers, mcp.servers and mcp_servers",
        )
    return entries


def has_section(path: Path) -> bool:
    """Whether it has a place for servers, even an empty one."""
    document = files.parse(path, files.read_text(path))
    projects = _member(document, "projects")
    places = (*_PLACES, *(("projects", folder, "mcpServers") for folder in projects))
    return any(isinstance(reduce(_member, parents, document).get(last), dict) for *parents, last in places)


def _entries(document: Json, project: Path | None) -> Iterator[Entry]:
    for *parents, last in _PLACES:
        section = reduce(_member, parents, document)
        listed = section.get(last.replace("servers", "inputs"))
        prompts = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
        inputs = {str(prompt.get("id")): prompt for prompt in prompts}
        for name, settings in _member(section, last).items():
            yield Entry(name, settings, project, inputs, expands_arguments=last != "mcp_servers")
    projects = _member(document, "projects")
    for folder in projects:
        section = _member(projects, folder)
        off = section.get("disabledMcpServers")
        for name, settings in _member(section, "mcpServers").items():
            yield Entry(name, settings, Path(folder), {}, disabled=isinstance(off, list) and name in off)
    # A Claude Code plugin's file, and many a README, leave the outer key out.
    if all(_member(document, name).keys() & {"command", "url"} for name in document):
        yield from (Entry(name, settings, project, {}) for name, settings in document.items())


def _member(section: Json, name: str) -> Json:
    value = section.get(name)
    return value if isinstance(value, dict) else {}


def _project_of(path: Path) -> Path | None:
    if path.name == ".mcp.json" or path.suffix == ".code-workspace":
        return path.parent
    in_project = path.parent.name in _PROJECT_FOLDERS and path.parent.parent != Path.home()
    return path.parent.parent if in_project else None
