"""Settings for the tools that are built into coding agents."""

from typing import Self

from pydantic import Field, model_validator

from tallygate.config.fields import Section, mistake
from tallygate.config.packs.library import agent_packs
from tallygate.core.errors import did_you_mean, quoted


class BuiltinTools(Section):
    """Claude Code's and Codex's own tools. Their results are always labelled."""

    enforce: list[str] = Field(default_factory=list)
    """Those whose calls get flow checks and approvals too: tool names, `claude-code` or `codex`."""
    allow: list[str] = Field(default_factory=list)
    """Targets that they may use with no other vouching, such as the workspace or a documentation site."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        for place, name in enumerate(self.enforce):
            known = [*agent_packs(), *(tool for pack in agent_packs().values() for tool in pack.tools)]
            if name not in known:
                hint = did_you_mean(name, known) or "for any other tool, write a contract in 'local_tools'"
                raise mistake(f"{quoted(name)} is not a pack or a tool in one", "enforce", place, hint=hint)
        return self
