"""Tells what a path is, and makes the checks that need only the file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tallygate import skills
from tallygate.cli.scan import declarations, launches
from tallygate.cli.scan.declarations import Declared
from tallygate.clients import entries, files
from tallygate.config.supply_chain import SupplyChain
from tallygate.core import jsonio
from tallygate.core.definitions import Definitions
from tallygate.core.errors import NotFound, Refusal
from tallygate.core.findings import Finding
from tallygate.inspection import scan_definition

ARCHIVES = (".zip", ".skill", ".tar.gz", ".tgz")
_INSTRUCTIONS = "SKILL.md"
#: Members that hold definitions, which an empty list of servers beside them must not hide.
_SAVED = frozenset({"name", "result", "tools", "prompts", "instructions"})


class Offer(NamedTuple):
    definitions: Definitions
    #: None for definitions that were saved in a file.
    server: Declared | None = None

    def placed(self, finding: Finding) -> Finding:
        if self.server is None:
            return finding
        return replace(finding, place=f"{self.server.place}/{finding.place}", line=self.server.line)


@dataclass
class Source:
    path: Path
    findings: list[Finding] = field(default_factory=list)
    servers: list[Declared] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)


def read(path: Path, settings: SupplyChain | None) -> list[Source]:
    if path.is_dir() or path.name == _INSTRUCTIONS or path.name.endswith(ARCHIVES):
        return [Source(skill, skills.scan_path(skill, settings)) for skill in _skills(path)]
    if path.suffix.lower() in (".yaml", ".yml"):
        servers, findings = declarations.of_gateway(path)
    elif saved := _saved(path):
        return [saved]
    else:
        servers, findings = declarations.of_client(path), []
    findings += [finding for server in servers for finding in launches.check(server, settings)]
    return [Source(path, findings, servers)]


def _skills(path: Path) -> list[Path]:
    if path.name == _INSTRUCTIONS and path.is_file():
        return [path.parent]
    if not path.is_dir() or skills.is_skill(path):
        return [path]
    # A client's folder often holds links to skills, which `rglob` would not enter.
    found = {*path.rglob(_INSTRUCTIONS), *path.glob(f"*/{_INSTRUCTIONS}")}
    if not found:
        raise NotFound(f"there is no {_INSTRUCTIONS} in or under {path}", hint="name a config file itself")
    return sorted(file.parent for file in found)


def _saved(path: Path) -> Source | None:
    """None for a client's config."""
    text = files.read_text(path).removeprefix("\ufeff").lstrip()
    is_list = text.startswith("[") and not files.is_toml(path)
    if not is_list and not declarations.lacks_servers(path):
        return None
    if (
        not is_list
        and entries.has_section(path)
        and (files.is_toml(path) or _SAVED.isdisjoint(files.parse(path, text)))
    ):
        return Source(path)
    value = jsonio.parse(text.encode(), str(path))
    value = {"tools": value} if is_list else value
    value = value["result"] if isinstance(value.get("result"), dict) else value
    if "name" in value:
        return Source(path, scan_definition(value, "card" if "skills" in value else "definition"))
    if not value.keys() & {"tools", "prompts", "instructions"}:
        hint = "give a client's MCP config, the result of tools/list, or an agent card"
        raise Refusal(f"{path} has no MCP servers and no definitions", code="no_servers", hint=hint)
    tools, prompts = (_objects(value.get(kind, []), kind, path) for kind in ("tools", "prompts"))
    return Source(path, offers=[Offer(Definitions(tools, prompts, value.get("instructions")))])


def _objects(value: Any, kind: str, path: Path) -> list[jsonio.Json]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise Refusal(f"the {kind} in {path} are not a list of objects", code="invalid_file")
    return value
