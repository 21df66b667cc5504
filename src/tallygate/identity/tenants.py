"""Makes, changes and finds tenants. The config file, the API and the CLI all come through here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, func, select, update

from tallygate import audit
from tallygate.config.fields import Name
from tallygate.config.loader import checked
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock, wildcards
from tallygate.core.callers import CONFIG_FILE, Actor, Caps
from tallygate.core.errors import Conflict, Forbidden, NotFound, did_you_mean, quoted
from tallygate.core.money import to_nano, to_text
from tallygate.identity.sealed import seal, unseal
from tallygate.identity.tables import tenants
from tallygate.store import Cached, Changes, Transaction, Vault

TOPIC = "tenants"


class NewTenant(TenantSettings):
    """A team and its limits."""

    name: Name
    """It cannot be changed, or used again for another team."""


class TenantInfo(NewTenant):
    """A team, its limits and its state."""

    in_config: bool
    active: bool
    created_at: str


@dataclass(frozen=True)
class Tenant:
    name: str
    settings: TenantSettings
    #: The config file declares it, so only the file can change it.
    in_config: bool
    active: bool
    created_at: int

    @cached_property
    def caps(self) -> Caps:
        budget, share = self.settings.monthly_budget, self.settings.hourly_fraction
        return Caps(to_nano(budget), to_nano(budget * share), self.settings.requests_per_minute)

    def user_caps(self, user: str) -> Caps:
        caps = self._users_caps
        return caps[user if user in caps else "*"]

    @cached_property
    def _users_caps(self) -> dict[str, Caps]:
        return {"*": Caps()} | {user: limits.caps() for user, limits in self.settings.users.items()}

    def may_use(self, model: str) -> bool:
        return self.settings.models is None or wildcards.best_match(self.settings.models, model) is not None

    def info(self) -> TenantInfo:
        return TenantInfo(
            **dict(self.settings),
            name=self.name,
            in_config=self.in_config,
            active=self.active,
            created_at=clock.iso(self.created_at),
        )


class Tenants:
    """A worker's view of the tenants."""

    def __init__(self, changes: Changes) -> None:
        self._cached: Cached[str, Tenant | None] = Cached(changes, find, TOPIC)

    async def active(self, name: str) -> Tenant:
        tenant = await self._cached.get(name)
        if tenant is None or not tenant.active:
            raise Forbidden("this credential's tenant has been removed", code="tenant_removed")
        return tenant


def find(connection: Connection, name: str) -> Tenant | None:
    row = connection.execute(select(tenants).where(tenants.c.name == name)).first()
    return None if row is None else _tenant(row)


def get(connection: Connection, name: str) -> Tenant:
    tenant = find(connection, name)
    if tenant is None:
        hint = did_you_mean(name, connection.scalars(select(tenants.c.name)))
        raise NotFound(
            f"there is no tenant {quoted(name)}",
            hint=hint or "declare it in the config file, or run: tallygate tenant create NAME",
        )
    return tenant


def every(connection: Connection, *, after: str = "", limit: int | None = None) -> list[Tenant]:
    query = select(tenants).where(tenants.c.name > after).order_by(tenants.c.name).limit(limit)
    return [_tenant(row) for row in connection.execute(query)]


def with_oidc(connection: Connection) -> list[Tenant]:
    """May include others. It spares reading the settings of the many that have none."""
    query = select(tenants).where(tenants.c.settings.contains('"oidc":')).order_by(tenants.c.name)
    return [_tenant(row) for row in connection.execute(query)]


def active_names(connection: Connection) -> list[str]:
    """Parsing every tenant's settings takes far longer."""
    return list(connection.scalars(select(tenants.c.name).where(tenants.c.active).order_by(tenants.c.name)))


def create(tx: Transaction, vault: Vault, actor: Actor, settings: TenantSettings) -> Tenant:
    if taken := find(tx.connection, tx.tenant):
        hint = None if taken.active else "it was removed, and can be restored"
        raise Conflict(f"there is already a tenant {tx.tenant!r}", hint=hint)
    return save(tx, vault, actor, settings)


def change(tx: Transaction, vault: Vault, actor: Actor, changes: Mapping[str, object]) -> Tenant:
    """Settings that are not named stay as they are."""
    tenant = get(tx.connection, tx.tenant)
    _refuse_if_the_file_owns(tenant, actor)
    if not tenant.active:
        raise Conflict(f"the tenant {tx.tenant!r} has been removed", hint="restore it first")
    current = unseal(tx.connection, vault, tx.tenant, tenant.settings)
    return save(tx, vault, actor, checked(TenantSettings, {**dict(current), **changes}))


def restore(tx: Transaction, vault: Vault, actor: Actor) -> Tenant:
    tenant = get(tx.connection, tx.tenant)
    if tenant.active:
        return tenant
    return save(tx, vault, actor, unseal(tx.connection, vault, tx.tenant, tenant.settings))


def save(tx: Transaction, vault: Vault, actor: Actor, settings: TenantSettings) -> Tenant:
    """Makes the transaction's tenant, or replaces its settings, bringing it back if it was removed."""
    before = find(tx.connection, tx.tenant)
    text = settings.model_dump_json(include=set(TenantSettings.model_fields), exclude_defaults=True)
    after = Tenant(
        tx.tenant,
        TenantSettings.model_validate_json(text),
        in_config=actor == CONFIG_FILE,
        active=True,
        created_at=before.created_at if before else tx.now,
    )
    resealed = seal(tx, vault, settings)
    if before == after and not resealed:
        return after
    if before is None:
        _refuse_lookalike(tx)
        audit.open_chain(tx)
    else:
        _refuse_if_the_file_owns(before, actor)
    tx.upsert(
        tenants,
        name=tx.tenant,
        settings=text,
        in_config=after.in_config,
        active=True,
        created_at=after.created_at,
    )
    old = before.settings if before else None
    changed = [
        name
        for name, value in after.settings
        if old is None or getattr(old, name) != value or name in resealed
    ]
    limits = {
        "monthly_budget": to_text(to_nano(settings.monthly_budget)),
        "hourly_fraction": to_text(to_nano(settings.hourly_fraction)),
    }
    action = "tenant.create" if before is None else "tenant.update" if before.active else "tenant.restore"
    audit.record(tx, actor, action, detail={"changed": changed, **limits})
    tx.changed(TOPIC)
    return after


def remove(tx: Transaction, actor: Actor) -> None:
    """Its credentials stop working. Its data stays, and saving it again brings everything back."""
    tenant = get(tx.connection, tx.tenant)
    _refuse_if_the_file_owns(tenant, actor)
    if tenant.active:
        tx.connection.execute(
            update(tenants).where(tenants.c.name == tx.tenant).values(active=False, in_config=False)
        )
        audit.record(tx, actor, "tenant.remove")
        tx.changed(TOPIC)


def _refuse_if_the_file_owns(tenant: Tenant, actor: Actor) -> None:
    if tenant.in_config and actor != CONFIG_FILE:
        raise Conflict(f"the config file declares {tenant.name!r}", hint="change it there")


def _refuse_lookalike(tx: Transaction) -> None:
    """Tenant names become file names, and some file systems ignore case."""
    other = tx.connection.scalar(
        select(tenants.c.name).where(func.lower(tenants.c.name) == tx.tenant.lower())
    )
    if other:
        raise Conflict(f"{tx.tenant!r} differs from the tenant {other!r} only by case")


def _tenant(row: Row[Any]) -> Tenant:
    settings = TenantSettings.model_validate_json(row.settings)
    return Tenant(row.name, settings, row.in_config, row.active, row.created_at)
