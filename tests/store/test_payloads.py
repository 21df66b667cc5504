import pytest
from sqlalchemy import select

from tallygate.store import Payloads
from tallygate.store.tables import payloads


@pytest.mark.anyio
async def test_a_payload_is_its_tenants_alone_until_it_expires(installation):
    database, kept = installation.database, Payloads(installation.database, installation.vault)
    with database.transaction("acme") as tx:
        fresh, expired = (kept.put(tx, b"private words", days=days) for days in (1, -1))
    with database.connect() as connection:
        assert kept.get_many(connection, "acme", [fresh, expired]) == {fresh: b"private words"}
        assert kept.get(connection, "other", fresh) is None
    await kept.delete_expired()
    with database.connect() as connection:
        [row] = connection.execute(select(payloads))
    assert row.id == fresh
    assert b"private" not in row.box
