"""A tenant's keys, for its admin. With the operator's key, the operator's own."""

from typing import Annotated

from fastapi import APIRouter

from tallygate.api.access import Holder, require
from tallygate.api.changes import commit
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Section
from tallygate.core import clock
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.identity import Grant, Keys, NewKey, keys
from tallygate.identity.keys import KeyInfo
from tallygate.store import Database


class KeyRequest(Grant):
    """A key to make."""

    expires: str | None = None
    """A time from now, like `90d`, or an ISO 8601 time. Default: never."""


class Rotation(Section):
    """How to retire the old secret."""

    grace: str = "0s"
    """How long it still works, like `15m` or `1d`."""


def router(admission: Admission, database: Database, issuer: Keys) -> APIRouter:
    routes = APIRouter(prefix="/keys", tags=["keys"])
    admin = require(admission, Scope.ADMIN, Holder.EITHER)

    @routes.post("", status_code=201)
    async def create_key(caller: Annotated[Caller, admin], wanted: KeyRequest) -> NewKey:
        """Makes a key. Its secret is in this response and nowhere else."""
        expiry = keys.expiry(wanted.expires)
        return await database.write(caller.tenant, lambda tx: issuer.create(tx, caller.actor, wanted, expiry))

    @routes.get("")
    async def list_keys(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[KeyInfo]:
        """Oldest first, revoked ones too."""
        found = await database.read(lambda c: keys.page(c, caller.tenant, after=cursor or "", limit=limit))
        return page_of([key.info() for key in found], limit, lambda key: key.id)

    @routes.get("/{key_id}")
    async def read_key(caller: Annotated[Caller, admin], key_id: str) -> KeyInfo:
        """What a key may do, and whether it still works."""
        return (await database.read(lambda connection: keys.get(connection, caller.tenant, key_id))).info()

    @routes.post("/{key_id}/rotate")
    async def rotate_key(
        caller: Annotated[Caller, admin], key_id: str, rotation: Rotation | None = None
    ) -> NewKey:
        """Gives a key a new secret. Its id, rights and spend stay."""
        grace = clock.parse_duration((rotation or Rotation()).grace)
        return await commit(
            database, caller.tenant, lambda tx: issuer.rotate(tx, caller.actor, key_id, grace)
        )

    @routes.delete("/{key_id}")
    async def revoke_key(caller: Annotated[Caller, admin], key_id: str) -> KeyInfo:
        """Ends a key for good."""
        return (
            await commit(database, caller.tenant, lambda tx: keys.revoke(tx, caller.actor, key_id))
        ).info()

    return routes
