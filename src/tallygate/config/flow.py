"""Settings for flow."""

from typing import Literal

from pydantic import Field

from tallygate.config.fields import Section
from tallygate.core import wildcards
from tallygate.core.labels import DataClass


class Audience(Section):
    """Who talks to an agent, and what for."""

    public_input: bool = False
    """Its requests come from the public (tickets, mail), so they are untrusted and vouch for nothing."""
    clearance: DataClass | None = None
    """Results above this are cut down to `public_fields`. Default: `internal` with public input, else all."""
    purpose: str | None = None
    """What its work is for, where a tool's contract names no purpose."""

    @property
    def cleared_for(self) -> DataClass:
        return self.clearance or (DataClass.INTERNAL if self.public_input else DataClass.RESTRICTED)


class Flow(Section):
    """What a tenant's text is trusted for, and where its data may go."""

    agents: dict[str, Audience] = Field(default_factory=dict)
    """By agent id, with `*` as a wildcard. `*` alone also covers callers that name no agent."""
    allow: list[str] = Field(default_factory=list)
    """Targets that need no other vouching, for every tool. Written like a contract's `allow`."""
    system_prompts: Literal["instruction", "untrusted"] = "instruction"
    """Use `untrusted` if your agents put retrieved text into their system prompts."""

    def audience(self, agent: str | None) -> Audience:
        name = wildcards.best_match(self.agents, (agent or "").partition("@")[0]) if self.agents else None
        return _ORDINARY if name is None else self.agents[name]


_ORDINARY = Audience()
