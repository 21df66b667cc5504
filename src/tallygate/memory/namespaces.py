"""Whose memory a caller has. Only the credential decides."""

from typing import NamedTuple

from tallygate.config.memory import Memory
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio, wildcards
from tallygate.core.callers import Caller
from tallygate.core.errors import NotFound
from tallygate.store import Secrets


class Namespace(NamedTuple):
    #: A keyed hash, which differs between tenants.
    key: str
    shared: bool


def namespace_of(secrets: Secrets, caller: Caller, rules: Memory) -> Namespace:
    """A private one is one user's with one agent, so what they told one agent never reaches another."""
    agent = agent_of(caller)
    shared = caller.user is None or wildcards.best_match(rules.shared_agents, agent or "") is not None
    owner = (None, agent, None if agent else caller.actor.id) if shared else (caller.user, agent)
    return Namespace(secrets.fingerprint(caller.tenant, jsonio.encode(("memory", *owner))), shared)


def agent_of(caller: Caller) -> str | None:
    """Memory outlasts an agent's versions."""
    return caller.agent and caller.agent.partition("@")[0]


def rules_of(settings: TenantSettings) -> Memory:
    if settings.memory is None:
        raise NotFound("memory is not on for this tenant", code="memory_off", hint="add 'memory: {}' to it")
    return settings.memory
