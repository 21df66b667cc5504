"""Adds, changes and removes servers, for the operator's file and for tenants."""

from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import delete, func, select

from tallygate import audit
from tallygate.config import servers as settings
from tallygate.config.server_secrets import secrets_of
from tallygate.core import jsonio, secrecy
from tallygate.core.callers import CONFIG_FILE, Actor
from tallygate.core.errors import Conflict
from tallygate.core.ids import new_id
from tallygate.registry import lifecycle, records
from tallygate.registry.records import TOPIC, Record
from tallygate.registry.tables import servers
from tallygate.registry.versions import digest_of
from tallygate.registry.vetting import vet
from tallygate.store import Transaction, Vault
from tallygate.store.tables import sealed as sealed_values
from tallygate.upstreams.credentials import tokens

MAX_REGISTERED = 200


def declare(tx: Transaction, vault: Vault, wanted: Mapping[str, settings.Server], folder: Path) -> None:
    """Makes the tenant's declared servers exactly `wanted`. One that the tenant registered gives way."""
    declared = select(servers.c.name).where(servers.c.tenant == tx.tenant, servers.c.in_config)
    for name in sorted(set(tx.connection.scalars(declared)) - wanted.keys()):
        _remove(tx, vault, CONFIG_FILE, name)
    for name, spec in wanted.items():
        cwd = str(folder / Path(spec.cwd or ".").expanduser()) if spec.command else None
        _save(tx, vault, CONFIG_FILE, name, spec.model_copy(update={"cwd": cwd}), _origin(spec))


def register(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: settings.Server) -> Record:
    if records.find(tx.connection, vault, tx.tenant, name):
        raise Conflict(f"there is already a server {name!r}")
    if _registered(tx) >= MAX_REGISTERED:
        raise Conflict(f"a tenant can register at most {MAX_REGISTERED} servers", code="too_many_servers")
    return _save_for_tenant(tx, vault, actor, name, spec)


def replace(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: settings.Server) -> Record:
    _refuse_if_the_file_owns(records.get(tx.connection, vault, tx.tenant, name))
    return _save_for_tenant(tx, vault, actor, name, spec)


def unregister(tx: Transaction, vault: Vault, actor: Actor, name: str) -> None:
    record = records.get(tx.connection, vault, tx.tenant, name)
    _refuse_if_the_file_owns(record)
    lifecycle.withdraw(tx, actor, record.artifact)
    _remove(tx, vault, actor, name)


def _origin(spec: settings.Server) -> str:
    """A value that only looks like a secret still counts: it may be an id that picks the server."""

    def blank(name: str, value: str) -> str:
        return "" if name else value

    url = secrecy.in_text(spec.url or "", blank)
    return digest_of([url, spec.command, secrecy.in_arguments(spec.args, blank), spec.cwd])


def _save_for_tenant(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: settings.Server) -> Record:
    vet(spec, records.tenant_reach(tx.connection, tx.tenant))
    _save(tx, vault, actor, name, spec, _origin(spec))
    return records.get(tx.connection, vault, tx.tenant, name)


def _save(tx: Transaction, vault: Vault, actor: Actor, name: str, spec: settings.Server, origin: str) -> None:
    # Too many secrets are refused now, and not at the first call.
    secrets_of(spec)
    in_config = actor == CONFIG_FILE
    values = spec.model_dump(mode="json", include=set(settings.Server.model_fields), exclude_defaults=True)
    sealed = jsonio.canonical({"spec": values, "origin": origin, "in_config": in_config})
    if vault.get(tx.connection, tx.tenant, records.vault_name(name)) == sealed:
        return
    vault.put(tx, records.vault_name(name), sealed)
    before = tx.connection.execute(select(servers).where(records.named(tx.tenant, name))).first()
    same = before if before and before.origin == origin else None
    tx.upsert(
        servers,
        tenant=tx.tenant,
        name=name,
        in_config=in_config,
        origin=origin,
        revision=new_id("rev"),
        seen=same.seen if same else None,
        noted=same.noted if same else "[]",
    )
    detail = {"transport": "http" if spec.url else "stdio", "new_origin": not same}
    audit.record(tx, actor, "server.update" if before else "server.create", resource=name, detail=detail)
    tx.changed(TOPIC)


def _remove(tx: Transaction, vault: Vault, actor: Actor, name: str) -> None:
    tx.connection.execute(delete(servers).where(records.named(tx.tenant, name)))
    vault.delete(tx, records.vault_name(name))
    _forget_tokens(tx, vault, name)
    audit.record(tx, actor, "server.remove", resource=name)
    tx.changed(TOPIC)


def _forget_tokens(tx: Transaction, vault: Vault, name: str) -> None:
    """Whoever registers this name next must not inherit the accounts that users connected."""
    prefix, stored = f"token/{name}/", sealed_values.c
    # Not LIKE, which on SQLite ignores letter case.
    its_own = func.substr(stored.name, 1, len(prefix)) == prefix
    for token in tx.connection.scalars(select(stored.name).where(stored.tenant == tx.tenant, its_own)).all():
        vault.delete(tx, token)
    tx.changed(tokens.TOPIC)


def _registered(tx: Transaction) -> int:
    query = select(func.count()).where(servers.c.tenant == tx.tenant, ~servers.c.in_config)
    return tx.connection.execute(query).scalar_one()


def _refuse_if_the_file_owns(record: Record) -> None:
    if record.in_config:
        raise Conflict(f"the config file declares {record.server.name!r}", hint="the operator can change it")
