"""Turns a presented key into a caller."""

from typing import NamedTuple

from sqlalchemy import Connection, or_, select

from tallygate.core import clock
from tallygate.core.callers import ANONYMOUS, Caller
from tallygate.identity import keys as key_records
from tallygate.identity.keys import Key, Keys
from tallygate.identity.principals import Rejected, acting, choose, only
from tallygate.identity.tables import keys
from tallygate.store import Cached, Changes, Secrets


class Known(NamedTuple):
    key: Key
    caller: Caller


class Authenticator:
    def __init__(self, changes: Changes, secrets: Secrets) -> None:
        self._secrets = secrets
        self._keys = Keys(secrets)
        self._by_hash: Cached[bytes, Known | None] = Cached(changes, self._load, key_records.TOPIC)

    async def authenticate(self, token: bytes, user: str | None = None, agent: str | None = None) -> Caller:
        """`user` and `agent` are names that the request gives. They count only if the key lists them."""
        key, caller = await self.by_hash(self._keys.hash(token))
        if user is None and agent is None:
            return caller
        user = choose("user", user, caller.user, key.grant.users)
        return acting(self._secrets, caller, user, choose("agent", agent, caller.agent, key.grant.agents))

    async def by_hash(self, digest: bytes) -> Known:
        """Raises unless the secret with this hash still works."""
        known = await self._by_hash.get(digest)
        if known is None:
            raise Rejected("the API key is not valid")
        key, caller = known
        if key.revoked_at is not None:
            raise Rejected(
                "the API key was revoked", code="key_revoked", tenant=key.tenant, actor=caller.actor
            )
        if caller.expires_at is not None and clock.now() >= caller.expires_at:
            raise Rejected(
                "the API key has expired", code="key_expired", tenant=key.tenant, actor=caller.actor
            )
        return known

    def _load(self, connection: Connection, digest: bytes) -> Known | None:
        row = connection.execute(
            select(keys).where(or_(keys.c.hash == digest, keys.c.previous_hash == digest))
        ).first()
        if row is None:
            return None
        key = Key.from_row(row)
        grant = key.grant
        ends = [row.expires_at, None if row.hash == digest else row.previous_until]
        caller = Caller(
            tenant=key.tenant,
            actor=ANONYMOUS,
            scopes=frozenset(grant.scopes),
            credential=key.id,
            key=key.id,
            may_name_user=bool(grant.users),
            key_caps=grant.caps(),
            tools=None if grant.tools is None else frozenset(grant.tools),
            models=None if grant.models is None else frozenset(grant.models),
            expires_at=min((end for end in ends if end is not None), default=None),
        )
        return Known(key, acting(self._secrets, caller, only(grant.users), only(grant.agents)))


def current_hash(connection: Connection, key_id: str) -> bytes:
    digest: bytes = connection.execute(select(keys.c.hash).where(keys.c.id == key_id)).scalar_one()
    return digest
