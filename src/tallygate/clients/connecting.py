"""The settings that point each client at the gateway, and where that client keeps them."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import tomlkit

from tallygate.clients import files, json_edit
from tallygate.clients.files import Edit
from tallygate.clients.hub import endpoint
from tallygate.core.errors import Refusal

KEY = "TALLYGATE_KEY"
NAME = "tallygate"


class Client(StrEnum):
    CLAUDE_CODE = "claude-code"
    CLAUDE_DESKTOP = "claude-desktop"
    CODEX = "codex"
    CURSOR = "cursor"
    VSCODE = "vscode"


@dataclass(frozen=True)
class Setting:
    file: Path
    path: tuple[str, ...]
    value: object


def for_tools(client: Client, url: str, server: str | None, key: str) -> Setting:
    """Only Claude Desktop gets `key` itself: it has neither HTTP in its file nor the shell's variables."""
    address, name = endpoint(url, server), f"{NAME}-{server}" if server else NAME
    variable = f"${{{KEY}}}" if client is Client.CLAUDE_CODE else f"${{env:{KEY}}}"
    http = {"url": address, "headers": {"Authorization": f"Bearer {variable}"}}
    match client:
        case Client.CLAUDE_CODE:
            return Setting(Path(".mcp.json"), ("mcpServers", name), {"type": "http", **http})
        case Client.VSCODE:
            return Setting(Path(".vscode/mcp.json"), ("servers", name), {"type": "http", **http})
        case Client.CURSOR:
            return Setting(Path.home() / ".cursor/mcp.json", ("mcpServers", name), http)
        case Client.CODEX:
            return Setting(
                _codex_file(), ("mcp_servers", name), {"url": address, "bearer_token_env_var": KEY}
            )
        case Client.CLAUDE_DESKTOP:
            arguments = ["-P", "-m", "tallygate", "bridge", "--url", url]
            arguments += ["--server", server] if server else []
            bridge = {"command": sys.executable, "args": arguments, "env": {KEY: key}}
            return Setting(_app_folder() / "Claude/claude_desktop_config.json", ("mcpServers", name), bridge)


def for_models(client: Client, url: str) -> list[Setting]:
    if client is Client.CODEX:
        provider = {"name": "Tallygate", "base_url": f"{url}/v1", "env_key": KEY, "wire_api": "responses"}
        file = _codex_file()
        return [Setting(file, ("model_provider",), NAME), Setting(file, ("model_providers", NAME), provider)]
    if client is Client.CLAUDE_CODE:
        file = Path(".claude/settings.local.json")
        return [
            Setting(file, ("env", "ANTHROPIC_BASE_URL"), url),
            Setting(file, ("apiKeyHelper",), f"printenv {KEY}"),
        ]
    raise Refusal(f"--models is for claude-code and codex, and not for {client}")


def edits(settings: Iterable[Setting], *, from_blank: bool) -> list[Edit]:
    """One for each file. `from_blank` gives the settings alone, whatever the files hold."""
    by_file: dict[Path, Edit] = {}
    for setting in settings:
        if setting.file not in by_file:
            by_file[setting.file] = Edit(setting.file, None, "") if from_blank else Edit.of(setting.file)
        edit = by_file[setting.file]
        files.parse(edit.path, edit.text)
        put = _put_toml if files.is_toml(edit.path) else json_edit.put
        edit.text = put(edit.text, setting.path, setting.value)
    return list(by_file.values())


def _put_toml(text: str, path: tuple[str, ...], value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for name in path[:-1]:
        table = table.setdefault(name, tomlkit.table(is_super_table=True))
        if not isinstance(table, dict):
            raise Refusal(f"{name!r} in the client's file is not a table")
    if table.get(path[-1]) != value:
        table[path[-1]] = value
    return document.as_string()


def _codex_file() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"


def _app_folder() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
