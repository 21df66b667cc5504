import pytest

from tallygate import audit
from tallygate.audit import search
from tallygate.core.callers import GATEWAY
from tests.support.gateway import Gateway


@pytest.fixture
def gateway(tmp_path):
    with Gateway(tmp_path) as unserved:
        yield unserved


def test_a_search_that_runs_out_of_time_misses_nothing(gateway, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_SECONDS", 0)
    monkeypatch.setattr(search, "_STRIDE", 10)
    tenant, seen, before = gateway.tenant(), [], 2**40
    with gateway.installation.database.transaction(tenant) as tx:
        for seq in range(2, 100):
            audit.record(tx, GATEWAY, "test", resource="100%" if seq % 7 == 0 or seq > 90 else "1000")
    with gateway.installation.database.connect() as connection:
        while before:
            found, before = search.search(connection, tenant, search.Wanted(text="100%"), before, 3)
            seen += [event["seq"] for event in found]
        counts = [
            len(search.search(connection, tenant, search.Wanted(until=until), None, 5).events)
            for until in (0, tx.now)
        ]
    assert (seen, counts) == ([seq for seq in range(99, 1, -1) if seq % 7 == 0 or seq > 90], [0, 5])
