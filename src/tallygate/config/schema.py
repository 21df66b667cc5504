"""The whole file, and the rules that tie its sections together."""

from decimal import Decimal
from typing import Self

from pydantic import Field, field_validator, model_validator

from tallygate.config.checkpoints import Checkpoints
from tallygate.config.fields import LocalPath, Name, Section, ServerName, Url, mistake
from tallygate.config.models import Route
from tallygate.config.providers import Provider
from tallygate.config.registry import RouteRegistry
from tallygate.config.sandbox import Sandbox
from tallygate.config.shared_servers import SharedServer
from tallygate.config.supply_chain import SupplyChain
from tallygate.config.tenants import Tenant
from tallygate.config.webhooks import Webhook
from tallygate.core import wildcards
from tallygate.core.errors import did_you_mean


class Deployment(Section):
    """The settings that belong to no tenant."""

    currency: str = "USD"
    """The one currency of all prices and budgets. It cannot change once money is recorded."""
    usd_rate: Decimal | None = Field(default=None, gt=0, le=10**6)
    """Units of `currency` to one US dollar. With another currency, bundled prices need it."""
    public_url: Url | None = None
    """The address at which clients reach the gateway, if that is not the one it listens on."""
    allowed_hosts: list[str] = Field(default_factory=list)
    """Further host names that requests may be addressed to, or come from as a browser's origin."""
    alerts: Webhook | None = None
    """Where alerts go besides the log."""
    checkpoints: Checkpoints | None = None
    """Where audit checkpoints are exported to."""
    providers: dict[Name, Provider] = Field(default_factory=dict)
    """Model providers, by name."""
    models: dict[str, Route] = Field(default_factory=dict)
    """Routes, by the model name that clients send."""
    registry: RouteRegistry = Field(default_factory=RouteRegistry)
    """What a route must pass before it is used."""
    sandbox: Sandbox = Field(default_factory=Sandbox)
    """Where foreign code runs."""
    supply_chain: SupplyChain = Field(default_factory=SupplyChain)
    """Trusted publishers, licences and vulnerability data."""
    threat_model: LocalPath | None = None
    """The file of this deployment's threat model. Default: Tallygate's own."""

    @field_validator("currency")
    @classmethod
    def _is_a_code(cls, value: str) -> str:
        if not (len(value) == 3 and value.isascii() and value.isalpha()):
            raise mistake("this is not a currency code", hint="use three letters, like USD or CNY")
        return value.upper()

    @model_validator(mode="after")
    def _routes_lead_somewhere(self) -> Self:
        for name, route in self.models.items():
            for index, (_, one) in enumerate(route.spread()):
                self._check_deployment(name, one, *(("deployments", index) if route.deployments else ()))
        for name, route in self.models.items():
            for index, fallback in enumerate(route.fallbacks):
                at = ("models", name, "fallbacks", index)
                if self._speaks(self.route_named(fallback, *at)) != self._speaks(route):
                    raise mistake(f"{fallback!r} speaks another API than {name!r}", *at)
        return self

    def _check_deployment(self, name: str, one: Route, *inside: str | int) -> None:
        at = ("models", name, *inside)
        if name.count("*") > 1 or (one.model or "").count("*") > name.count("*"):
            raise mistake("a name may have one '*', and 'model' only if the name has", *at)
        if one.provider not in self.providers:
            hint = did_you_mean(one.provider, self.providers) or "declare it under 'providers'"
            raise mistake(f"there is no provider {one.provider!r}", *at, "provider", hint=hint)
        if self._speaks(one) != self._speaks(self.models[name]):
            raise mistake(f"{one.provider!r} speaks another API than the first deployment", *at)

    def _speaks(self, route: Route) -> str:
        return self.providers[route.spread()[0][1].provider].speaks

    def route_named(self, name: str, *at: str | int) -> Route:
        pattern = wildcards.best_match(self.models, name)
        if pattern is None or "*" in name:
            raise mistake(f"there is no model {name!r}", *at, hint=did_you_mean(name, self.models))
        return self.models[pattern]


class Config(Deployment):
    """Tallygate's configuration file."""

    tenants: dict[Name, Tenant] = Field(default_factory=dict)
    """Teams, by name."""
    shared_servers: dict[ServerName, SharedServer] = Field(default_factory=dict)
    """MCP servers that several tenants get, by name."""

    @model_validator(mode="after")
    def _tenants_name_what_exists(self) -> Self:
        for name, tenant in self.tenants.items():
            for index, model in enumerate(tenant.models or ()):
                if self.models and "*" not in model:
                    self.route_named(model, "tenants", name, "models", index)
            for agent_name, agent in tenant.agents.items() if self.models else ():
                self.route_named(agent.model, "tenants", name, "agents", agent_name, "model")
        for name, server in self.shared_servers.items():
            for index, user in enumerate(server.tenants):
                at = ("shared_servers", name, "tenants", index)
                if user not in self.tenants:
                    raise mistake(f"there is no tenant {user!r}", *at, hint=did_you_mean(user, self.tenants))
                if name in self.tenants[user].servers:
                    raise mistake(f"{user!r} has a server of its own named {name!r}", *at)
        return self
