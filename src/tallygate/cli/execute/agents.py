"""Points the agents that do not go by the usual variables at the gateway, for this one launch.

The hub decides which tool calls need a person, so neither agent asks about them a second time. The token
stays off the command line, where other users of the machine could read it.
"""

from pathlib import Path

import tomlkit

from tallygate.core import jsonio
from tallygate.store.home import write_private

_NAME = "tallygate"
#: By itself Codex soon begins without the hub's tools, whose list may wait for a server to start.
_CODEX_WAITS_MS = 10_000

Variables = dict[str, str]


def wrap(program: str, variables: Variables, folder: Path) -> tuple[list[str], Variables]:
    """The options to put before the user's own, and the variables. `folder` lasts as long as the agent."""
    if program == "claude":
        return _claude(variables, folder)
    return (_codex(variables) if program == "codex" else []), variables


def _claude(variables: Variables, folder: Path) -> tuple[list[str], Variables]:
    token = variables["TALLYGATE_KEY"]
    # With ANTHROPIC_API_KEY it would ask whether to trust each new token.
    own = {
        "ANTHROPIC_BASE_URL": variables["ANTHROPIC_BASE_URL"],
        "ANTHROPIC_AUTH_TOKEN": token,
        "ANTHROPIC_API_KEY": "",
        **{f"CLAUDE_CODE_USE_{cloud}": "" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY")},
    }
    # `env` in the user's settings beats the process's environment, and only other settings beat that.
    settings = {"env": own, "permissions": {"allow": [f"mcp__{_NAME}"]}}
    hub = {
        "type": "http",
        "url": variables["TALLYGATE_MCP_URL"],
        "headers": {"Authorization": f"Bearer {token}"},
    }
    options = []
    for option, content in (("settings", settings), ("mcp-config", {"mcpServers": {_NAME: hub}})):
        write_private(path := folder / f"{option}.json", jsonio.encode(content))
        options.append(f"--{option}={path}")
    return options, variables | own


def _codex(variables: Variables) -> list[str]:
    provider = {
        "name": "Tallygate",
        "base_url": variables["OPENAI_BASE_URL"],
        "env_key": "TALLYGATE_KEY",
        "wire_api": "responses",
    }
    hub = {
        "url": variables["TALLYGATE_MCP_URL"],
        "bearer_token_env_var": "TALLYGATE_KEY",
        "default_tools_approval_mode": "approve",
    }
    return [
        *("-c", f"model_provider={_NAME}"),
        *("-c", f"model_providers.{_NAME}={_inline(provider)}"),
        *("-c", f"mcp_servers.{_NAME}={_inline(hub)}"),
        *("-c", f"mcp_optional_startup_grace_ms={_CODEX_WAITS_MS}"),
    ]


def _inline(values: Variables) -> str:
    table = tomlkit.inline_table()
    table.update(values)
    return table.as_string()
