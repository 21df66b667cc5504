"""Turns a presented key into a caller."""

from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, or_, select

from tallygate.core import clock
from tallygate.core.callers import ANONYMOUS, SYSTEM, Actor, Caller
from tallygate.core.errors import Forbidden, Unauthenticated, quoted
from tallygate.identity import keys as key_records
from tallygate.identity.keys import Key, Keys
from tallygate.identity.tables import keys
from tallygate.store import Cached, Changes, Secrets

MAX_NAME_LENGTH = 256


class Rejected(Unauthenticated):
    """Says whose record the refusal belongs on."""

    def __init__(
        self, message: str, *, code: str | None = None, tenant: str = SYSTEM, actor: Actor = ANONYMOUS
    ) -> None:
        super().__init__(message, code=code)
        self.tenant = tenant
        self.actor = actor


class _Known(NamedTuple):
    key: Key
    caller: Caller
    good_until: int | None


class Authenticator:
    def __init__(self, changes: Changes, secrets: Secrets) -> None:
        self._secrets = secrets
        self._keys = Keys(secrets)
        self._by_hash: Cached[bytes, _Known | None] = Cached(changes, self._load, key_records.TOPIC)

    async def authenticate(self, token: bytes, user: str | None = None, agent: str | None = None) -> Caller:
        """`user` and `agent` are names that the request gives. They count only if the key lists them."""
        known = await self._by_hash.get(self._keys.hash(token))
        if known is None:
            raise Rejected("the API key is not valid")
        key, caller, good_until = known
        if key.revoked_at is not None:
            raise Rejected(
                "the API key was revoked", code="key_revoked", tenant=key.tenant, actor=caller.actor
            )
        if good_until is not None and clock.now() >= good_until:
            raise Rejected(
                "the API key has expired", code="key_expired", tenant=key.tenant, actor=caller.actor
            )
        if user is None and agent is None:
            return caller
        return self._acting(
            caller, _named("user", user, key.grant.users), _named("agent", agent, key.grant.agents)
        )

    def _acting(self, caller: Caller, user: str | None, agent: str | None) -> Caller:
        pseudonym = user and self._secrets.fingerprint(caller.tenant, user.encode())
        actor = Actor("agent" if agent else "service", caller.credential, pseudonym, agent)
        return replace(caller, actor=actor, user=user, agent=agent)

    def _load(self, connection: Connection, digest: bytes) -> _Known | None:
        row = connection.execute(
            select(keys).where(or_(keys.c.hash == digest, keys.c.previous_hash == digest))
        ).first()
        if row is None:
            return None
        key = Key.from_row(row)
        grant = key.grant
        caller = Caller(
            tenant=key.tenant,
            actor=ANONYMOUS,
            scopes=frozenset(grant.scopes),
            credential=key.id,
            key=key.id,
            key_caps=grant.caps(),
            tools=None if grant.tools is None else frozenset(grant.tools),
        )
        ends = [row.expires_at, None if row.hash == digest else row.previous_until]
        caller = self._acting(caller, _named("user", None, grant.users), _named("agent", None, grant.agents))
        return _Known(key, caller, min((end for end in ends if end is not None), default=None))


def _named(kind: str, name: str | None, listed: list[str]) -> str | None:
    if name is None:
        return listed[0] if len(listed) == 1 and listed != ["*"] else None
    if name in listed or ("*" in listed and 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        return name
    raise Forbidden(f"this key does not list the {kind} {quoted(name)}", code=f"{kind}_not_allowed")
