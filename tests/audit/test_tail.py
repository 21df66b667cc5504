import json
from collections import Counter

from tallygate import audit
from tallygate.audit import tail
from tallygate.core.callers import GATEWAY
from tests.support.gateway import Gateway


def test_chains_that_are_behind_take_turns_and_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "EVENTS_AT_ONCE", 4)
    monkeypatch.setattr(tail, "CHAINS_AT_ONCE", 2)
    with Gateway(tmp_path) as gateway:
        (tmp_path / "home").mkdir()
        database, names = gateway.installation.database, [gateway.tenant() for _ in range(5)]
        with database.transactions(names) as transactions:
            for tx in [*transactions.values()] * 9:
                audit.record(tx, GATEWAY, "tool.call")
        following, events = tail.Tail(None, {}), []
        with database.connect() as connection:
            while not events or following.has_more:
                events += map(json.loads, following.read(connection).splitlines())
    places = [(event["tenant"], event["seq"]) for event in events if event["tenant"] in names]
    assert Counter(name for name, _ in places[:10]) == dict.fromkeys(names, 2)
    assert sorted(places, key=lambda place: place[0]) == [
        (n, seq) for n in sorted(names) for seq in range(1, 11)
    ]
