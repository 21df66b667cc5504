"""Keeps providers' tokens, and renews each one once however many calls and workers need it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection

from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import GATEWAY
from tallygate.core.errors import Unavailable
from tallygate.core.tasks import spawn
from tallygate.store import Cached, Changes, Transaction, Vault
from tallygate.upstreams.credentials import marks
from tallygate.upstreams.credentials.provider import PROVIDER_SECONDS, NoToken
from tallygate.upstreams.credentials.token import Token

TOPIC = "connections"
#: How long one worker may take to renew a token before another takes over from it.
RENEWAL_SECONDS = 2 * PROVIDER_SECONDS
_POLL_SECONDS = 0.05
_SAVE_ATTEMPTS = 3

#: Takes the token that is due, if there is one. None means that there is to be no token.
Renew = Callable[[Token | None], Awaitable[Token | None]]


class Place(NamedTuple):
    """Where a token is kept."""

    tenant: str
    server: str
    #: Whose token it is, with no personal data.
    owner: str
    #: Stands for the settings that it was issued under. Under any others it is never sent.
    binding: str

    @property
    def name(self) -> str:
        return f"token/{self.server}/{self.owner}"


@dataclass(slots=True)
class _Slot:
    token: Token | None
    #: The access token that the server last answered with a 401.
    rejected: str | None = None
    renewal: asyncio.Task[Token | None] | None = None

    def serves(self, token: Token | None) -> bool:
        return token is not None and token.access != self.rejected and not token.due()


class Tokens:
    def __init__(self, changes: Changes, vault: Vault) -> None:
        self._database = changes.database
        self._vault = vault
        self._slots: Cached[Place, _Slot] = Cached(
            changes, lambda c, place: _Slot(self.load(c, place)), TOPIC
        )
        self._renewals: set[asyncio.Task[Token | None]] = set()

    async def get(self, place: Place, renew: Renew) -> Token | None:
        slot = await self._slots.get(place)
        if slot.serves(slot.token):
            return slot.token
        if slot.renewal is None or slot.renewal.done():
            slot.renewal = spawn(self._renewals, self._refill(place, slot, renew))
        # A caller who leaves must not stop it: the provider may already have spent the refresh token.
        return await asyncio.shield(slot.renewal)

    async def reject(self, place: Place, token: Token) -> None:
        slot = await self._slots.get(place)
        if slot.token is None or slot.token.access == token.access or slot.token.due():
            slot.rejected = token.access

    async def sweep(self) -> None:
        """Drops what has ended. Every sign-in brings new places, so memory would only grow."""
        self._slots.clear()
        await marks.sweep(self._database, self._vault)

    async def close(self) -> None:
        await asyncio.gather(*self._renewals, return_exceptions=True)

    def load(self, connection: Connection, place: Place) -> Token | None:
        sealed = self._vault.get(connection, place.tenant, place.name)
        binding, token = msgspec.json.decode(sealed, type=tuple[str, Token]) if sealed else (None, None)
        return token if binding == place.binding else None

    def save(self, tx: Transaction, place: Place, token: Token | None) -> None:
        marks.remove(tx, place.name)
        if token is None:
            return self._vault.delete(tx, place.name)
        if token.connected_at is None and token.expires_at is not None:
            marks.put(tx, place.name, token.expires_at)
        return self._vault.put(tx, place.name, msgspec.json.encode((place.binding, token)))

    async def _refill(self, place: Place, slot: _Slot, renew: Renew) -> Token | None:
        while True:
            stored, claim = await self._database.write(place.tenant, partial(self._claim, place, slot))
            if claim is not None:
                stored = await self._renew(place, slot, stored, claim, renew)
            elif not slot.serves(stored):
                await asyncio.sleep(_POLL_SECONDS)
                continue
            slot.token = stored
            return stored

    def _claim(self, place: Place, slot: _Slot, tx: Transaction) -> tuple[Token | None, int | None]:
        """The stored token, and the end of this worker's turn to renew it if it has got one."""
        stored = self.load(tx.connection, place)
        if slot.serves(stored) or marks.expiry(tx.connection, tx.tenant, _turn(place)):
            return stored, None
        marks.put(tx, _turn(place), claim := tx.now + RENEWAL_SECONDS * clock.SECOND)
        return stored, claim

    async def _renew(
        self, place: Place, slot: _Slot, old: Token | None, claim: int, renew: Renew
    ) -> Token | None:
        new = old
        try:
            new = await renew(old)
        except NoToken:
            # Renewal starts early, so that a provider's short outage need not fail a call.
            if old is None or old.expired() or old.access == slot.rejected:
                raise
        else:
            slot.rejected = None
        finally:
            kept = await self._settle(place, old, new, claim)
        return kept

    async def _settle(self, place: Place, old: Token | None, new: Token | None, claim: int) -> Token | None:
        def settle(tx: Transaction) -> Token | None:
            if marks.expiry(tx.connection, tx.tenant, _turn(place)) == claim:
                marks.remove(tx, _turn(place))
            # The user may have disconnected, or connected anew, meanwhile.
            stored = self.load(tx.connection, place)
            if new == old or stored not in (old, None) or (stored is None and old and old.connected_at):
                return stored
            self.save(tx, place, new)
            if new is None:
                audit.record(
                    tx, GATEWAY, "connection.lapse", resource=place.server, detail={"user": place.owner}
                )
                tx.changed(TOPIC)
            return new

        # A rotated refresh token exists nowhere else, so it is worth more than one try.
        for _ in range(_SAVE_ATTEMPTS - 1):
            try:
                return await self._database.write(place.tenant, settle)
            except Unavailable:
                await asyncio.sleep(1)
        return await self._database.write(place.tenant, settle)


def _turn(place: Place) -> str:
    return f"renewal/{place.server}/{place.owner}"
