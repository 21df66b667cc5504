"""Settings for a tenant. The API takes the same `TenantSettings`."""

from decimal import Decimal
from typing import Literal

from pydantic import Field, IPvAnyNetwork

from tallygate.config.a2a import A2a, RemoteAgent
from tallygate.config.agents import Agent
from tallygate.config.approvals import Approvals
from tallygate.config.browser import Browser
from tallygate.config.builtin_tools import BuiltinTools
from tallygate.config.contracts import Contract
from tallygate.config.fields import Amount, Count, Name, Section, ServerName
from tallygate.config.flow import Flow
from tallygate.config.guard import Guard
from tallygate.config.knowledge import Knowledge
from tallygate.config.memory import Memory
from tallygate.config.oidc import Oidc
from tallygate.config.registry import Registry
from tallygate.config.runs import RunLimits
from tallygate.config.sandbox import RunCode
from tallygate.config.servers import Server
from tallygate.config.skills import Skills
from tallygate.config.watches import Watches
from tallygate.core.callers import Caps
from tallygate.core.money import to_nano


class Limits(Section):
    """Caps on one key or user, inside the tenant's own."""

    monthly_budget: Amount | None = None
    """The most that it may spend in a calendar month."""
    hourly_budget: Amount | None = None
    """The most that it may spend in any 60 minutes."""
    requests_per_minute: Count | None = None
    """For model calls, and again for tool calls."""

    def caps(self) -> Caps:
        month, hour = (
            None if cap is None else to_nano(cap) for cap in (self.monthly_budget, self.hourly_budget)
        )
        return Caps(month, hour, self.requests_per_minute)


class TenantSettings(Section):
    """A team's limits."""

    monthly_budget: Amount = Decimal(500)
    """The most that it may spend in a calendar month (UTC)."""
    hourly_fraction: Decimal = Field(default=Decimal("0.05"), gt=0, le=1)
    """The spend guard: this share of the budget in any 60 minutes."""
    spend_guard: Literal["enforce", "alert"] = "enforce"
    """`alert` lets calls past the spend guard, for tuning it. The monthly budget is always enforced."""
    requests_per_minute: Count = 6000
    """For model calls, and again for tool calls. A minute's worth may come at once."""
    models: list[str] | None = None
    """The model names that it may use, with `*` as a wildcard. Default: all."""
    regions: list[str] | None = None
    """The providers' regions that its model calls may go to, with `*` as a wildcard. Default: any."""
    users: dict[str, Limits] = Field(default_factory=dict)
    """Caps by user name. `*` applies to each user who is not named."""
    oidc: Oidc | None = None
    """The identity provider of its users."""
    allow_networks: list[IPvAnyNetwork] = Field(default_factory=list)
    """Private networks that its browser's domains, and servers that it registers, may be on."""
    local_tools: dict[str, Contract] = Field(default_factory=dict)
    """Contracts for tools that run in the agent's own process, by name."""
    builtin_tools: BuiltinTools = Field(default_factory=BuiltinTools)
    """How far the packs for coding agents' own tools are enforced."""
    run_limits: RunLimits = Field(default_factory=RunLimits)
    """What one run may use."""
    approvals: Approvals = Field(default_factory=Approvals)
    """How people are asked."""
    flow: Flow = Field(default_factory=Flow)
    """What its agents' text is trusted for, and where their data may go."""
    guard: Guard = Field(default_factory=Guard)
    """What is looked for in results and replies."""
    knowledge: Knowledge | None = None
    """Turns on its knowledge base, and the hub's `knowledge` server."""
    memory: Memory | None = None
    """Turns on memory for its agents, and the hub's `memory` server."""
    run_code: RunCode | None = None
    """Turns on the hub's `sandbox` server, which runs a model's code."""
    browser: Browser | None = None
    """Turns on the hub's `browser` server."""
    skills: Skills = Field(default_factory=Skills)
    """How its approved skills are served."""
    a2a: A2a = Field(default_factory=A2a)
    """How its agents delegate, and which are offered to others."""
    registry: Registry = Field(default_factory=Registry)
    """What its artifacts must pass before approval."""
    alerts: Watches = Field(default_factory=Watches)
    """What raises an alert, and which alerts set a switch."""
    degraded_reads: bool = False
    """While the policy cannot be loaded, let through reads with no target and no confidential data."""
    keep_days: int = Field(default=30, ge=1, le=3650)
    """How long the encrypted arguments and results behind its audit events are kept."""


class Tenant(TenantSettings):
    """A team, with its limits and its servers."""

    policy: str | None = None
    """A Cedar file that narrows the built-in policy."""
    agents: dict[Name, Agent] = Field(default_factory=dict)
    """Agents that the gateway runs for it, by name."""
    remote_agents: dict[Name, RemoteAgent] = Field(default_factory=dict)
    """A2A agents that its own may delegate to, by name."""
    servers: dict[ServerName, Server] = Field(default_factory=dict)
    """Its MCP servers, by name."""
