"""The artifacts that a person has to decide about."""

from itertools import islice

from sqlalchemy import Connection, or_, select

from tallygate.registry import overview, records
from tallygate.registry.artifacts import Artifact
from tallygate.registry.overview import Standing
from tallygate.registry.tables import artifacts
from tallygate.registry.versions import WAITING, Kind, State

_c = artifacts.c
_DATED = [_c.content.contains(f'"{date}":', autoescape=True) for date in ("review_by", "expires")]
#: A cheap first filter, so that most artifacts need no standing worked out.
_MAY_WAIT = or_(
    _c.state.in_([state.value for state in (*WAITING, State.CANARY)]),
    (_c.state == State.APPROVED.value) & or_(_c.held, _c.drift.is_not(None), *_DATED),
)


def waiting(connection: Connection, tenant: str, after: str, limit: int) -> list[Standing]:
    """In the order of `overview.listing`."""
    rows = connection.execute(select(_c.kind, _c.name).where(_c.tenant == tenant, _MAY_WAIT))
    found = {f"{kind}/{name}": Artifact(tenant, Kind(kind), name) for kind, name in rows}
    found = {key: one for key, one in found.items() if one.kind is not Kind.MCP_SERVER} | {
        f"{Kind.MCP_SERVER}/{name}": records.artifact_of(tenant, name)
        for name in records.names(connection, tenant)
    }
    standings = (overview.standing(connection, found[key]) for key in sorted(found) if key > after)
    open_ones = (one for one in standings if one.waiting or one.status not in ("approved", "withdrawn"))
    return list(islice(open_ones, limit))
