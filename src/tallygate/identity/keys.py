"""API keys. Only a hash, peppered with a secret that the database does not have, is stored."""

import hashlib
import secrets as randomness
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Row, insert, select, update

from tallygate import audit
from tallygate.config.tenants import Limits
from tallygate.core import clock
from tallygate.core.callers import SYSTEM, Actor, Scope
from tallygate.core.errors import Conflict, NotFound, Refusal, quoted
from tallygate.core.ids import new_id
from tallygate.identity import tenants
from tallygate.identity.tables import keys
from tallygate.store import Secrets, Transaction

PREFIX = "ak_"
#: Of the keys that LiteLLM issued.
IMPORTED_PREFIX = b"sk-"
TOPIC = "keys"
MAX_LIFE_YEARS = 100

Label = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f]+$")]


class Grant(Limits):
    """What a key may do."""

    scopes: list[Scope] = Field(min_length=1)
    """The parts of the gateway that it may use."""
    name: Label | None = None
    """A note on what it is for."""
    users: list[Label] = Field(default_factory=list, max_length=1000)
    """Users that it may act for; `*` is any. With exactly one, it always acts for that user."""
    agents: list[Label] = Field(default_factory=list, max_length=1000)
    """Agents that it may name, in the same way."""
    tools: list[Label] | None = Field(default=None, max_length=5000)
    """`SERVER` or `SERVER/TOOL` entries that it is limited to. Default: all of the tenant's."""
    models: list[Label] | None = Field(default=None, max_length=5000)
    """Model names that it is limited to, with `*` as a wildcard. Default: all of the tenant's."""


class KeyInfo(Grant):
    """All that can be shown of a key."""

    id: str
    tenant: str
    status: Literal["active", "expired", "revoked"]
    created_at: str
    expires_at: str | None
    revoked_at: str | None


@dataclass(frozen=True)
class Key:
    id: str
    tenant: str
    grant: Grant
    created_at: int
    expires_at: int | None
    revoked_at: int | None

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Key":
        grant = Grant.model_validate_json(row.grant)
        return cls(row.id, row.tenant, grant, row.created_at, row.expires_at, row.revoked_at)

    @property
    def status(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at is not None:
            return "revoked"
        return "active" if self.expires_at is None or clock.now() < self.expires_at else "expired"

    def info(self) -> KeyInfo:
        return KeyInfo(
            **dict(self.grant),
            id=self.id,
            tenant=self.tenant,
            status=self.status,
            created_at=clock.iso(self.created_at),
            expires_at=None if self.expires_at is None else clock.iso(self.expires_at),
            revoked_at=None if self.revoked_at is None else clock.iso(self.revoked_at),
        )


@dataclass(frozen=True)
class NewKey:
    id: str
    #: Shown this once.
    key: str


class Keys:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def hash(self, key: bytes) -> bytes:
        if key.startswith(IMPORTED_PREFIX):
            return self._rekeyed(hashlib.sha256(key).hexdigest())
        return self._secrets.digest("pepper", key)

    def imported_id(self, sha256: str) -> str:
        """It outlasts rotation and revocation, so a second import cannot bring an old secret back."""
        return f"key_{self._secrets.digest('imported key ids', sha256.encode()).hex()[:29]}"

    def adopt(self, tx: Transaction, actor: Actor, sha256: str, grant: Grant, expires_at: int | None) -> str:
        """Takes in a key that is known only by its plain hash, and returns its id."""
        key_id = self.imported_id(sha256)
        _insert(tx, actor, "key.import", key_id, self._rekeyed(sha256), grant, expires_at)
        tx.changed(TOPIC)
        return key_id

    def _rekeyed(self, sha256: str) -> bytes:
        """With a pepper of its own, or the exported hash would itself work as a key."""
        return self._secrets.digest("imported pepper", sha256.encode())

    def create(self, tx: Transaction, actor: Actor, grant: Grant, expires_at: int | None = None) -> NewKey:
        """A key of `SYSTEM` is an operator's: it manages tenants, and can call no model or tool."""
        if tx.tenant != SYSTEM and not tenants.get(tx.connection, tx.tenant).active:
            raise Conflict(f"the tenant {tx.tenant!r} has been removed")
        if tx.tenant == SYSTEM and not {Scope.ADMIN, Scope.AUDIT}.issuperset(grant.scopes):
            raise Refusal("an operator's key can have only the scopes admin and audit")
        if expires_at is not None and not 0 < expires_at - tx.now <= MAX_LIFE_YEARS * 366 * clock.DAY:
            raise Refusal(f"the expiry must be in the future, and within {MAX_LIFE_YEARS} years")
        new = NewKey(new_id("key"), _new_key())
        _insert(tx, actor, "key.create", new.id, self.hash(new.key.encode()), grant, expires_at)
        return new

    def rotate(self, tx: Transaction, actor: Actor, key_id: str, grace: int = 0) -> NewKey:
        """The id, and with it the spend and the switches, stay. The old secret works for `grace` more ms."""
        if (status := get(tx.connection, tx.tenant, key_id).status) != "active":
            raise Conflict(f"the key {key_id!r} is {status}", hint="create a new one")
        new = NewKey(key_id, _new_key())
        _change(
            tx,
            key_id,
            hash=self.hash(new.key.encode()),
            previous_hash=keys.c.hash,
            previous_until=tx.now + grace,
        )
        audit.record(tx, actor, "key.rotate", resource=key_id, detail={"grace_ms": grace})
        return new


def expiry(text: str | None) -> int | None:
    """Reads a time from now, such as `90d`, or an ISO 8601 time."""
    if text is None:
        return None
    if "-" not in text:
        return clock.now() + clock.parse_duration(text)
    try:
        return clock.from_datetime(datetime.fromisoformat(text))
    except ValueError:
        hint = "write it like 90d, 2030-01-31 or 2030-01-31T12:00:00Z"
        raise Refusal(f"{quoted(text)} is not an expiry", hint=hint) from None


def revoke(tx: Transaction, actor: Actor, key_id: str) -> Key:
    if get(tx.connection, tx.tenant, key_id).revoked_at is None:
        _change(tx, key_id, revoked_at=tx.now)
        audit.record(tx, actor, "key.revoke", resource=key_id)
    return get(tx.connection, tx.tenant, key_id)


def get(connection: Connection, tenant: str, key_id: str) -> Key:
    row = connection.execute(select(keys).where(keys.c.tenant == tenant, keys.c.id == key_id)).first()
    if row is None:
        raise _missing(key_id)
    return Key.from_row(row)


def tenant_of(connection: Connection, key_id: str) -> str:
    """For the operator, who may name a key without its tenant."""
    tenant: str | None = connection.scalar(select(keys.c.tenant).where(keys.c.id == key_id))
    if tenant is None:
        raise _missing(key_id)
    return tenant


def page(connection: Connection, tenant: str, *, after: str = "", limit: int | None = None) -> list[Key]:
    query = select(keys).where(keys.c.tenant == tenant, keys.c.id > after).order_by(keys.c.id).limit(limit)
    return [Key.from_row(row) for row in connection.execute(query)]


def exists(connection: Connection, key_id: str) -> bool:
    return connection.scalar(select(keys.c.id).where(keys.c.id == key_id)) is not None


def _insert(
    tx: Transaction,
    actor: Actor,
    action: str,
    key_id: str,
    digest: bytes,
    grant: Grant,
    expires_at: int | None,
) -> None:
    tx.connection.execute(
        insert(keys).values(
            id=key_id,
            tenant=tx.tenant,
            grant=grant.model_dump_json(include=set(Grant.model_fields), exclude_defaults=True),
            hash=digest,
            created_at=tx.now,
            expires_at=expires_at,
        )
    )
    detail = {"scopes": sorted(grant.scopes), "expires": expires_at and clock.iso(expires_at)}
    audit.record(tx, actor, action, resource=key_id, detail=detail)


def _missing(key_id: str) -> NotFound:
    if PREFIX in key_id or key_id.startswith(IMPORTED_PREFIX.decode()):
        return NotFound("a key's secret was given in place of its id", hint="an id starts with key_")
    return NotFound(f"there is no key {quoted(key_id)}")


def _new_key() -> str:
    return PREFIX + randomness.token_hex(24)


def _change(tx: Transaction, key_id: str, **values: object) -> None:
    tx.connection.execute(update(keys).where(keys.c.tenant == tx.tenant, keys.c.id == key_id).values(values))
    tx.changed(TOPIC)
