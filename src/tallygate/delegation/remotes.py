"""Adds, changes and removes remote agents, for the operator's file and for tenants."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, delete, func, select

from tallygate import audit
from tallygate.config.a2a import RemoteAgent, public_key
from tallygate.config.credentials import Credential
from tallygate.config.server_secrets import secrets_of
from tallygate.config.servers import Server
from tallygate.core import jsonio
from tallygate.core.callers import CONFIG_FILE, Actor
from tallygate.core.errors import Conflict, NotFound, quoted
from tallygate.delegation import retention
from tallygate.delegation.tables import remotes
from tallygate.egress import ANYWHERE, Reach
from tallygate.registry import Artifact, Kind, digest_of, lifecycle
from tallygate.registry.records import tenant_reach
from tallygate.registry.vetting import vet
from tallygate.store import Transaction, Vault
from tallygate.upstreams.a2a.protocol import CARD_PATH
from tallygate.upstreams.target import Target

TOPIC = "remote agents"
#: The hub's server whose tools they are.
SERVER = "remote"
MAX_REGISTERED = 200


@dataclass(frozen=True, eq=False)
class Remote:
    tenant: str
    name: str
    spec: RemoteAgent
    in_config: bool
    reach: Reach

    @property
    def artifact(self) -> Artifact:
        return Artifact(self.tenant, Kind.REMOTE_AGENT, self.name)

    @cached_property
    def origin(self) -> str:
        """An approval, and a task, hold for one origin only."""
        return digest_of([self.spec.url, self.spec.endpoint])

    @cached_property
    def keys(self) -> list[Any]:
        return list(map(public_key, self.spec.keys))

    @cached_property
    def card_target(self) -> Target:
        parts = urlsplit(self.spec.url)
        path = parts.path if parts.path.endswith(".json") else parts.path.rstrip("/") + CARD_PATH
        return self.target(parts._replace(path=path).geturl())

    def target(self, url: str) -> Target:
        spec = self.spec
        has_own = any(name.lower() == "authorization" for name in spec.headers)
        auth = spec.auth or (None if has_own else Credential(type="signed"))
        server = Server(url=url, headers=spec.headers, auth=auth, timeout=spec.timeout)
        return Target(self.tenant, f"{SERVER}/{self.name}", server, self.reach)


def every(connection: Connection, vault: Vault, tenant: str) -> dict[str, Remote]:
    """In name order."""
    names = sorted(connection.scalars(select(remotes.c.name).filter_by(tenant=tenant)))
    return {name: remote for name in names if (remote := find(connection, vault, tenant, name))}


def find(connection: Connection, vault: Vault, tenant: str, name: str) -> Remote | None:
    if not name.isprintable():
        return None
    in_config = connection.scalar(select(remotes.c.in_config).filter_by(tenant=tenant, name=name))
    sealed = None if in_config is None else vault.get(connection, tenant, _vault_name(name))
    if sealed is None:
        return None
    reach = ANYWHERE if in_config else tenant_reach(connection, tenant)
    return Remote(tenant, name, RemoteAgent.model_validate_json(sealed), bool(in_config), reach)


def get(connection: Connection, vault: Vault, tenant: str, name: str) -> Remote:
    if remote := find(connection, vault, tenant, name):
        return remote
    raise missing(name)


def missing(name: str) -> NotFound:
    return NotFound(f"there is no agent {quoted(name)}", code="unknown_agent")


def declare(tx: Transaction, vault: Vault, wanted: Mapping[str, RemoteAgent]) -> None:
    """Makes the tenant's declared agents exactly `wanted`. One that the tenant registered gives way."""
    declared = select(remotes.c.name).filter_by(tenant=tx.tenant, in_config=True)
    for name in sorted(set(tx.connection.scalars(declared)) - wanted.keys()):
        _remove(tx, vault, CONFIG_FILE, name)
    for name, spec in wanted.items():
        _save(tx, vault, CONFIG_FILE, Remote(tx.tenant, name, spec, True, ANYWHERE))


def register(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: RemoteAgent) -> Remote:
    if find(tx.connection, vault, tx.tenant, name):
        raise Conflict(f"there is already a remote agent {name!r}")
    count = select(func.count()).where(remotes.c.tenant == tx.tenant, ~remotes.c.in_config)
    if tx.connection.execute(count).scalar_one() >= MAX_REGISTERED:
        raise Conflict(f"a tenant can register at most {MAX_REGISTERED} agents", code="too_many_agents")
    return _save_for_tenant(tx, vault, actor, name, spec)


def replace(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: RemoteAgent) -> Remote:
    _refuse_if_the_file_owns(get(tx.connection, vault, tx.tenant, name))
    return _save_for_tenant(tx, vault, actor, name, spec)


def unregister(tx: Transaction, vault: Vault, actor: Actor, name: str) -> None:
    remote = get(tx.connection, vault, tx.tenant, name)
    _refuse_if_the_file_owns(remote)
    lifecycle.withdraw(tx, actor, remote.artifact)
    _remove(tx, vault, actor, name)


def _save_for_tenant(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: RemoteAgent) -> Remote:
    remote = Remote(tx.tenant, name, spec, False, tenant_reach(tx.connection, tx.tenant))
    for url in filter(None, (spec.url, spec.endpoint)):
        vet(remote.target(url).spec, remote.reach)
    _save(tx, vault, actor, remote)
    return remote


def _save(tx: Transaction, vault: Vault, actor: Actor, remote: Remote) -> None:
    # Too many secrets are refused now, and not at the first call.
    secrets_of(remote.card_target.spec)
    name, before = remote.name, find(tx.connection, vault, tx.tenant, remote.name)
    values = remote.spec.model_dump(mode="json", include=set(RemoteAgent.model_fields), exclude_defaults=True)
    if before and (before.spec, before.in_config) == (remote.spec, remote.in_config):
        return
    moved = before is None or before.origin != remote.origin
    if moved:
        retention.erase(tx, agent=name)
    vault.put(tx, _vault_name(name), jsonio.encode(values))
    tx.upsert(remotes, tenant=tx.tenant, name=name, in_config=remote.in_config)
    action = "remote_agent.update" if before else "remote_agent.create"
    audit.record(tx, actor, action, resource=name, detail={"new_origin": moved})
    tx.changed(TOPIC)


def _remove(tx: Transaction, vault: Vault, actor: Actor, name: str) -> None:
    tx.connection.execute(delete(remotes).filter_by(tenant=tx.tenant, name=name))
    vault.delete(tx, _vault_name(name))
    retention.erase(tx, agent=name)
    audit.record(tx, actor, "remote_agent.remove", resource=name)
    tx.changed(TOPIC)


def _refuse_if_the_file_owns(remote: Remote) -> None:
    if remote.in_config:
        raise Conflict(f"the config file declares {remote.name!r}", hint="the operator can change it")


def _vault_name(name: str) -> str:
    return f"remote/{name}"
