"""Whether a tenant is only observed. Only the operator can change that."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from tallygate import observing
from tallygate.api.endpoints import ADMIN, ADMIN_OR_OPERATOR, OPERATOR, Call, Routes
from tallygate.api.pages import Page
from tallygate.config.fields import Name, Section
from tallygate.core.callers import SYSTEM
from tallygate.identity import keys, tenants
from tallygate.observing.report import Report, report
from tallygate.policy.past import MAX_CALLS, Past

routes = Routes("", "policy", ADMIN)


class Window(Section):
    """How long to observe for."""

    until: str
    """A time from now, like `7d`, or an ISO 8601 time."""
    reason: str = ""
    """For the audit record."""


@routes("GET", "/observe")
async def observe_status(call: Call) -> observing.Status:
    """While `observing` is true, flow and policy record what they would stop, and let it through."""
    return await call.read(lambda connection: observing.status(connection, call.tenant))


@routes("GET", "/observe/tenants", ADMIN_OR_OPERATOR)
async def list_observe_statuses(call: Call) -> Page[observing.Status]:
    """The caller's own. The operator's key gets every tenant's."""

    def read(connection: Connection) -> list[observing.Status]:
        names = sorted(tenants.active_names(connection)) if call.tenant == SYSTEM else [call.tenant]
        return [observing.status(connection, name) for name in names]

    return Page(items=await call.read(read))


@routes("GET", "/observe/report")
async def observe_report(call: Call, limit: Annotated[int, Field(ge=1, le=MAX_CALLS)] = MAX_CALLS) -> Report:
    """What the latest window would have stopped, and contracts drafted from its calls."""
    site = call.site
    return await call.scan(lambda c: report(Past(c, site.payloads, call.tenant), site.vault, limit))


@routes("PUT", "/tenants/{name}/observe", OPERATOR)
async def start_observing(call: Call, name: Name, window: Window) -> observing.Status:
    """Lets through what flow and policy would hold or deny. Needs the operator's key."""
    await call.read(lambda connection: tenants.get(connection, name))
    end = keys.expiry(window.until) or 0
    return await call.commit(lambda tx: observing.start(tx, call.actor, end, window.reason), name)


@routes("DELETE", "/tenants/{name}/observe", OPERATOR)
async def stop_observing(call: Call, name: Name) -> observing.Status:
    """Enforces again. Needs the operator's key."""
    await call.read(lambda connection: tenants.get(connection, name))
    return await call.commit(lambda tx: observing.stop(tx, call.actor), name)
