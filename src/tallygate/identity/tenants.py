"""Makes, changes and finds tenants. The config file, the API and the CLI all come through here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, func, select, update

from tallygate import audit
from tallygate.config.tenants import TenantSettings
from tallygate.core import wildcards
from tallygate.core.callers import CONFIG_FILE, Actor, Caps
from tallygate.core.errors import Conflict, Forbidden, NotFound, did_you_mean, quoted
from tallygate.core.money import to_nano
from tallygate.identity.tables import tenants
from tallygate.store import Cached, Changes, Transaction

TOPIC = "tenants"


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
        limits = self.settings.users.get(user) or self.settings.users.get("*")
        return limits.caps() if limits else Caps()

    def may_use(self, model: str) -> bool:
        return self.settings.models is None or wildcards.best_match(self.settings.models, model) is not None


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
        raise NotFound(f"there is no tenant {quoted(name)}", hint=hint or "see: tallygate tenant list")
    return tenant


def every(connection: Connection) -> list[Tenant]:
    return [_tenant(row) for row in connection.execute(select(tenants).order_by(tenants.c.name))]


def save(tx: Transaction, actor: Actor, settings: TenantSettings) -> Tenant:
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
    if before == after:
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
    changed = [name for name, value in after.settings if old is None or getattr(old, name) != value]
    limits = {
        "monthly_budget": f"{settings.monthly_budget:f}",
        "hourly_fraction": f"{settings.hourly_fraction:f}",
    }
    audit.record(
        tx, actor, "tenant.update" if before else "tenant.create", detail={"changed": changed, **limits}
    )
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
