"""The tenant as one agent's runs meet it: with that agent's audience, channel and limits."""

from dataclasses import replace
from typing import get_args

from tallygate.config.agents import Agent, with_audiences
from tallygate.config.runs import RunLimits
from tallygate.config.tenants import TenantSettings
from tallygate.identity import Tenant, Tenants
from tallygate.runs.meter import Mode


class AsAgent(Tenants):
    """It follows the run's version of the agent, so a later one cannot loosen a run in progress."""

    def __init__(self, tenants: Tenants, name: str, agent: Agent) -> None:
        self._tenants = tenants
        self._name = name
        self._agent = agent
        self._latest: tuple[Tenant, Tenant] | None = None

    async def active(self, name: str) -> Tenant:
        tenant = await self._tenants.active(name)
        if self._latest is None or self._latest[0] is not tenant:
            self._latest = tenant, replace(tenant, settings=self._settings(tenant.settings))
        return self._latest[1]

    def _settings(self, settings: TenantSettings) -> TenantSettings:
        agent, name, guard = self._agent, self._name, settings.guard
        flow = with_audiences(settings.flow, {name: agent})
        if agent.channel:
            guard = guard.model_copy(update={"channels": {name: agent.channel}})
        limits = _narrowed(settings.run_limits, agent.limits) if agent.limits else settings.run_limits
        return settings.model_copy(update={"flow": flow, "guard": guard, "run_limits": limits})


def _narrowed(wide: RunLimits, own: RunLimits) -> RunLimits:
    lowest = {
        name: min((value for value in (getattr(wide, name), limit) if value is not None), default=None)
        for name, limit in own
        if name != "on_limit"
    }
    strictest = max(wide.on_limit, own.on_limit, key=get_args(Mode).index)
    return wide.model_copy(update={**lowest, "on_limit": strictest})
