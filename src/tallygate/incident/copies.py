"""A tenant as a case's set-up: its settings, pins, contracts and policy, with no address or secret.

It is plain JSON, since `assurance`, which reads it as a `Setup`, may be in another process.
"""

from collections.abc import Mapping

from sqlalchemy import Connection

from tallygate.config.contracts import Contract
from tallygate.config.packs.library import agent_packs
from tallygate.config.packs.local import local_contract
from tallygate.config.tenants import TenantSettings
from tallygate.core.jsonio import Json
from tallygate.delegation import remotes
from tallygate.identity import tenants
from tallygate.policy import versions as policies
from tallygate.registry import Kind, State, artifacts, items, records
from tallygate.registry.items import Items
from tallygate.registry.records import Record
from tallygate.store import Vault

#: What reaches outside, or names a model or a sandbox profile that a stage does not have.
_LEFT_OUT: Json = {
    **dict.fromkeys(("oidc", "allow_networks", "models", "regions", "browser", "run_code", "registry"), True),
    "knowledge": {"clamd", "embeddings"},
    "guard": {"judge"},
}


def setup_of(connection: Connection, vault: Vault, tenant: str) -> Json:
    """Only what is approved. Each stand-in gives the default result."""
    settings = tenants.get(connection, tenant).settings
    agents = artifacts.every(connection, tenant, Kind.AGENT, State.APPROVED)
    servers = records.every(connection, vault, tenant)
    approved = artifacts.names(connection, tenant, Kind.REMOTE_AGENT, State.APPROVED)
    return {
        "settings": _settings(settings) | {"agents": {name: one.content for name, one in agents.items()}},
        "policy": policies.current(connection, tenant).text or None,
        "servers": {name: tools_of(one, one.pins) for name, one in servers.items() if one.approval},
        "remote_agents": {
            name: {"contract": _terms(remote, settings)}
            for name, remote in remotes.every(connection, vault, tenant).items()
            if name in approved
        },
    }


def tools_of(record: Record, pins: Items) -> Json:
    """The stand-ins for these definitions, with the contracts that they would have."""
    contracts = _plain(record.contracts_for(items.digests_of(pins)))
    return {
        name: {"definition": definition, "contract": contracts.get(name)}
        for name, definition in items.tools_in(pins).items()
    }


def _settings(settings: TenantSettings) -> Json:
    copy = settings.model_dump(mode="json", exclude_defaults=True, exclude=_LEFT_OUT)
    names = [*settings.local_tools, *(tool for pack in agent_packs().values() for tool in pack.tools)]
    found = {name: local_contract(settings, name) for name in names}
    enforced = {name: one.contract for name, one in found.items() if one and one.enforced}
    # A stand-in declares no retention, so each remote agent's clearance is copied with that allowed for.
    return copy | {"local_tools": _plain(enforced), "a2a": copy.get("a2a", {}) | {"max_retention_days": {}}}


def _terms(remote: remotes.Remote, settings: TenantSettings) -> Json:
    terms = remote.spec.model_dump(mode="json", include={"effect", "approval", "allow"})
    return terms | {"clearance": settings.a2a.clearance_of(remote.spec).value}


def _plain(contracts: Mapping[str, Contract]) -> Json:
    return {name: one.model_dump(mode="json", exclude_defaults=True) for name, one in contracts.items()}
