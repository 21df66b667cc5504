"""A tenant's keys, each with its caps and what it has spent."""

from sqlalchemy import Connection
from starlette.responses import Response

from tallygate.budget import accounts
from tallygate.config.loader import checked
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core import clock
from tallygate.core.callers import SYSTEM, Scope
from tallygate.identity import Grant, keys

area = Area(
    "keys",
    [Scope.ADMIN],
    "manage",
    20,
    "M7.5 8.5L14 2M11.5 4.5l2 2M8 11a3 3 0 1 1-6 0 3 3 0 0 1 6 0z",
    system=True,
)


@area.get("")
async def listing(visit: Visit) -> Response:
    def read(connection: Connection) -> list[tuple[keys.Key, int]]:
        found = keys.page(connection, visit.tenant, after=visit.query.text("cursor"), limit=PAGE_SIZE)
        return [(key, accounts.read(connection, visit.tenant, f"key/{key.id}").month) for key in found]

    return await visit.page("keys/list", keys=await visit.read(read))


@area.get("/new")
async def new(visit: Visit) -> Response:
    scopes = [Scope.ADMIN, Scope.AUDIT] if visit.tenant == SYSTEM else list(Scope)
    return await visit.page("keys/new", scopes=scopes)


@area.post("/new", again=new)
async def create(visit: Visit) -> Response:
    form = visit.form
    lists = {name: form.names(name) for name in ("users", "agents", "tools") if form.names(name)}
    plain = form.filled("name", "monthly_budget", "hourly_budget")
    wanted = {"scopes": form.getlist("scopes"), "requests_per_minute": form.number("requests_per_minute")}
    grant, expiry = checked(Grant, wanted | plain | lists), keys.expiry(form.text("expires") or None)
    made = await visit.write(lambda tx: visit.services.keys.create(tx, visit.caller.actor, grant, expiry))
    return await visit.page("keys/secret", made=made)


@area.get("/{key_id}")
async def show(visit: Visit, key_id: str) -> Response:
    key = await visit.read(lambda db: keys.get(db, visit.tenant, key_id))
    account = await visit.read(lambda db: accounts.read(db, visit.tenant, f"key/{key.id}"))
    return await visit.page("keys/show", key=key, account=account)


@area.post("/{key_id}/rotate", again=show)
async def rotate(visit: Visit, key_id: str) -> Response:
    grace = clock.parse_duration(visit.form.text("grace") or "0s")
    made = await visit.write(lambda tx: visit.services.keys.rotate(tx, visit.caller.actor, key_id, grace))
    return await visit.page("keys/secret", made=made)


@area.post("/{key_id}/revoke", again=show)
async def revoke(visit: Visit, key_id: str) -> Response:
    await visit.write(lambda tx: keys.revoke(tx, visit.caller.actor, key_id))
    return visit.done("keys.done.revoked", "keys")
