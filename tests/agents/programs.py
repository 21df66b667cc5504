"""The real coding agents and frameworks: how each is started, and kept from reporting home."""

import json

from tests.support import needs
from tests.support.gateway import Gateway
from tests.support.provider import PRICE, Call

#: The options with which each takes one prompt and ends.
AGENTS = {"claude": ["-p"], "codex": ["exec", "--skip-git-repo-check", "-c", "analytics.enabled=false"]}
QUIET_AGENTS = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1"}
QUIET_FRAMEWORKS = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "DO_NOT_TRACK": "1"}
EXAMPLES = needs.ROOT / "examples"


def gateway_for_agents(folder, models, tenants):
    """Not started. Whichever model an agent asks for is answered by `models`."""
    apis = {"claude-*": "anthropic", "*": "openai"}
    routes = {name: {"provider": api, "price": PRICE} for name, api in apis.items()}
    config = models.config() | {"models": routes, "tenants": tenants}
    return Gateway(folder, config, env={"PATH": needs.NODE_PATH, **QUIET_AGENTS})


def codex_call(tool, arguments):
    """Codex calls every tool from a script."""
    script = f"text(await tools.{tool}({json.dumps(arguments)}))"
    return Call("exec", script, extra={"type": "custom_tool_call"})


def hub_call(agent, tool, arguments):
    name = f"mcp__tallygate__{tool}"
    return Call(name, arguments) if agent == "claude" else codex_call(name, arguments)


def frameworks_python():
    path = EXAMPLES / ".venv" / "bin" / "python"
    if not path.exists():
        needs.missing("the agent frameworks are not installed: run scripts/setup-examples")
    return path
