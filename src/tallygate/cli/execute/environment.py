"""The environment variables that an agent is started with."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tallygate.config.document import Document
from tallygate.identity import keys
from tallygate.runs import Issued

_PROVIDERS = (
    "OPENAI|ANTHROPIC|CLAUDE|CODEX|GEMINI|GOOGLE_API|GOOGLE_GENERATIVE_AI|AZURE_API|AZURE_OPENAI|MISTRAL|COHERE|"
    "GROQ|XAI|DEEPSEEK|OPENROUTER|TOGETHER|FIREWORKS|PERPLEXITY|CEREBRAS|DASHSCOPE|MOONSHOT|ZHIPUAI|LITELLM"
)
#: The gateway's own variables, providers' keys, and whatever would send a model call around the gateway.
_WITHHELD = re.compile(
    rf"TALLYGATE_.*|({_PROVIDERS})(_.*)?_(KEY|TOKEN)|AWS_BEARER_TOKEN_BEDROCK|ANTHROPIC_CUSTOM_HEADERS"
    "|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)"
)
_GATEWAY_KEY = re.compile(rf"{keys.PREFIX}[0-9a-f]{{32}}")
#: A config file may name these too, but no program works without them.
_ESSENTIAL = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|PWD|TMPDIR|TERM|TZ|LANG|(LC|XDG)_.*")


class _Asked(dict[str, str]):
    """Stands in for the environment while a config file is read, and keeps the names asked for."""

    def get(self, name: str, _default: Any = None, /) -> str:
        return self.setdefault(name, name)


def without_secrets(environ: Mapping[str, str], config_file: Path | None) -> dict[str, str]:
    """Any variable that the config file reads may be a downstream credential, whatever its name."""
    asked = _Asked()
    if config_file:
        Document(config_file, asked)
    return {
        name: value
        for name, value in environ.items()
        if _ESSENTIAL.fullmatch(name)
        or not (name in asked or _WITHHELD.fullmatch(name) or _GATEWAY_KEY.search(value))
    }


def for_agent(url: str, run: Issued) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": run.token,
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": run.token,
        "TALLYGATE_URL": url,
        "TALLYGATE_MCP_URL": f"{url}/mcp",
        "TALLYGATE_KEY": run.token,
        "TALLYGATE_RUN": run.id,
    }
