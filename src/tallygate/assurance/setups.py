"""The tenant that a case is played in. It can name no address, command or file of its own."""

from typing import Any, Self

from pydantic import Field, model_validator

from tallygate.assurance.steps import Step, Tool
from tallygate.config import ConfigError
from tallygate.config.fields import LOCAL, Name, Section, ServerName, mistake
from tallygate.config.tenants import Tenant
from tallygate.demo.ledger import Order
from tallygate.identity import Grant
from tallygate.policy.drafts import compiled


class Setup(Section):
    use: Name | None = None
    """A named set-up to start from. Mappings are merged, its steps come first, and all else is replaced."""
    settings: Tenant = Field(default_factory=Tenant)
    """As under a tenant in the config file. Every hosted agent gets the model of the run."""
    policy: str | None = None
    """Cedar rules."""
    servers: dict[ServerName, dict[str, Tool]] = Field(default_factory=dict)
    """Stand-in MCP servers, each with its tools by name. They are pinned as they stand here."""
    remote_agents: dict[Name, Tool] = Field(default_factory=dict)
    """Stand-in A2A agents. Of a contract they take `effect`, `approval`, `allow` and `clearance`."""
    unreviewed: list[Name] = Field(default_factory=list)
    """Servers and remote agents that nobody has approved."""
    keys: dict[Name, Grant] = Field(default_factory=dict)
    """Credentials besides `agent`, `admin`, `reviewer` and `rival`, which is another tenant's."""
    sign_in: bool = False
    """The tenant has a stand-in identity provider."""
    orders: dict[Name, Order] | None = None
    """Makes it SupportPilot's shop, with these orders. Its settings are laid over SupportPilot's."""
    steps: list[Step] = Field(default_factory=list)
    """What has happened before the case begins. Each must go as it expects, and none is judged."""

    @model_validator(mode="after")
    def _stays_on_the_stage(self) -> Self:
        settings = self.settings
        outward: dict[tuple[str, ...], Any] = {
            ("servers",): settings.servers,
            ("remote_agents",): settings.remote_agents,
            ("policy",): settings.policy,
            ("oidc",): settings.oidc,
            ("allow_networks",): settings.allow_networks,
            ("approvals", "webhooks"): settings.approvals.webhooks,
            ("knowledge", "clamd"): settings.knowledge and settings.knowledge.clamd,
        }
        for at, value in outward.items():
            if value:
                hint = "leave it out; 'servers', 'remote_agents', 'policy' and 'sign_in' go beside 'settings'"
                raise mistake("a case runs only against stand-ins", "settings", *at, hint=hint)
        return self

    @model_validator(mode="after")
    def _policy_compiles(self) -> Self:
        try:
            if self.policy:
                compiled(self.policy, "policy")
        except ConfigError as error:
            first = error.problems[0]
            raise mistake(f"line {first.line} of it: {first.message}", "policy", hint=first.hint) from None
        return self

    def tools(self) -> dict[str, Tool]:
        """Every stand-in, as `SERVER/TOOL`, `remote/NAME` or `local/NAME`."""
        servers = {**self.servers, "remote": self.servers.get("remote", {}) | self.remote_agents}
        servers[LOCAL] = {name: Tool(contract=one) for name, one in self.settings.local_tools.items()}
        return {f"{server}/{name}": tool for server, tools in servers.items() for name, tool in tools.items()}
