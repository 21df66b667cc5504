"""A tenant's keys, for its admin. With the operator's key, the operator's own."""

from tallygate.api.endpoints import ADMIN_OR_OPERATOR, Call, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Section
from tallygate.core import clock
from tallygate.identity import Grant, NewKey, keys
from tallygate.identity.keys import KeyInfo

routes = Routes("/keys", "keys", ADMIN_OR_OPERATOR)


class KeyRequest(Grant):
    """A key to make."""

    expires: str | None = None
    """A time from now, like `90d`, or an ISO 8601 time. Default: never."""


class Rotation(Section):
    """How to retire the old secret."""

    grace: str = "0s"
    """How long it still works, like `15m` or `1d`."""


@routes("POST", status=201)
async def create_key(call: Call, wanted: KeyRequest) -> NewKey:
    """Makes a key. Its secret is in this response and nowhere else."""
    expiry = keys.expiry(wanted.expires)
    return await call.write(lambda tx: call.site.keys.create(tx, call.actor, wanted, expiry))


@routes("GET")
async def list_keys(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[KeyInfo]:
    """Oldest first, revoked ones too."""
    found = await call.read(lambda c: keys.page(c, call.tenant, after=cursor or "", limit=limit))
    return page_of([key.info() for key in found], limit, lambda key: key.id)


@routes("GET", "/{key_id}")
async def read_key(call: Call, key_id: str) -> KeyInfo:
    """What a key may do, and whether it still works."""
    return (await call.read(lambda connection: keys.get(connection, call.tenant, key_id))).info()


@routes("POST", "/{key_id}/rotate")
async def rotate_key(call: Call, key_id: str, rotation: Rotation | None = None) -> NewKey:
    """Gives a key a new secret. Its id, rights and spend stay."""
    grace = clock.parse_duration((rotation or Rotation()).grace)
    return await call.commit(lambda tx: call.site.keys.rotate(tx, call.actor, key_id, grace))


@routes("DELETE", "/{key_id}", routes.needs._replace(stops=True))
async def revoke_key(call: Call, key_id: str) -> KeyInfo:
    """Ends a key for good."""
    return (await call.commit(lambda tx: keys.revoke(tx, call.actor, key_id))).info()
