"""Ties provider-side ids and sealed state to the tenant and the provider that they came from."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from tallygate.core.errors import NotFound, TooLarge, quoted
from tallygate.models.routes import Route
from tallygate.models.tables import provider_objects as objects
from tallygate.store import Prepared, Transaction, sight

MAX_IDS = 20_000

_CLAIM = Prepared(
    text(
        "INSERT INTO provider_objects VALUES (:digest, :tenant, :route, :provider, :tokens, :time, :search) "
        "ON CONFLICT (digest, tenant) DO UPDATE "
        "SET route = :route, provider = :provider, tokens = :tokens, hands_on_search = :search"
    )
)


class Owned(NamedTuple):
    route: str
    provider: str
    tokens: int
    hands_on_search: bool | None


def claim(tx: Transaction, ids: Iterable[str], route: Route, tokens: int, hands_on_search: bool) -> None:
    row = {"tenant": tx.tenant, "route": route.name, "provider": route.endpoint.name, "tokens": tokens}
    for digest in set(map(_digest, ids)):
        tx.run(_CLAIM, {**row, "digest": digest, "time": tx.now, "search": hands_on_search})


def look_up(
    connection: Connection, tenant: str, references: Sequence[str], labels: Sequence[str] = ()
) -> dict[str, Owned]:
    """The tenant must own each of `references`. A label may be unknown, but not another tenant's."""
    ids = {_digest(name): name for name in (*references, *labels)}
    if len(ids) > MAX_IDS:
        raise TooLarge(f"the request has over {MAX_IDS:,} ids")
    with sight.across_tenants(connection):
        rows = connection.execute(select(objects).where(objects.c.digest.in_(ids))).all()
    owned = {
        ids[row.digest]: Owned(row.route, row.provider, row.tokens, row.hands_on_search)
        for row in rows
        if row.tenant == tenant
    }
    for name in (*references, *(ids[row.digest] for row in rows)):
        if name not in owned:
            raise NotFound(f"nothing is stored with the id {quoted(name)}")
    return owned


def _digest(name: str) -> str:
    return blake2b(name.encode(), digest_size=16).hexdigest()
