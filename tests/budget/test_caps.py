"""The caps, through two workers on each database."""

import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import aiohttp
import pytest

from tallygate import audit
from tests.support.gateway import Gateway, bearer
from tests.support.provider import Fault, Turn
from tests.support.team import PATHS, Team, request
from tests.support.waiting import eventually

#: With 1000 tokens of output at 2 a million.
CALL = Decimal("0.002")
PRICED = Turn(input=0, output=1000)


async def one_call(session, team, model, **more):
    body = request("chat", f"openai/{model}", **more)
    async with session.post(team.gateway.url + PATHS["chat"], json=body, headers=team.headers()) as reply:
        await reply.read()
        return reply.headers.get("x-tallygate-call") or (await reply.json())["error"]["code"]


def at_once(count, team, model, **more):
    async def run():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            return await asyncio.gather(
                *(one_call(session, team, model, stream=i % 2 == 0, **more) for i in range(count))
            )

    return Counter("ok" if result.startswith("call_") else result for result in asyncio.run(run()))


@pytest.mark.parametrize(
    ("settings", "cap"),
    [({"monthly_budget": "0.2", "hourly_fraction": 1}, "budget"), ({"monthly_budget": 4}, "spend_guard")],
    ids=["month", "hour"],
)
def test_500_at_once_stop_at_the_cap_and_use_most_of_it(gateway, upstream, settings, cap):
    team, model = Team(gateway, **settings), upstream.script(Fault(PRICED, delay=0.05))
    results = at_once(500, team, model, max_tokens=4000)
    billed = len(upstream.seen(model)) * CALL
    assert Decimal("0.18") <= billed <= Decimal("0.2")
    assert results.keys() == {"ok", "budget_exceeded" if cap == "budget" else "spend_guard"}
    usage = team.usage()
    assert (Decimal(usage.month), usage.held, usage.calls) == (billed, "0", results["ok"])
    assert [kind for kind in team.gateway.alert_kinds(team.name) if kind.startswith(cap)] == [
        f"{cap}.tripped",
        f"{cap}.warning",
    ]
    assert Team(gateway, **settings).post("chat", model, max_tokens=4000).status_code == 200


def test_the_rate_is_shared_by_the_workers(gateway):
    team = Team(gateway, requests_per_minute=5)
    assert at_once(40, team, "any") == {"ok": 5, "rate_limit": 35}
    refused = team.post("chat", "openai/any")
    assert 0 < int(refused.headers["retry-after"]) <= 12
    assert "x-should-retry" not in refused.headers


def test_a_spent_guard_says_when_to_come_back(gateway, upstream):
    team, model = Team(gateway, monthly_budget="0.06"), upstream.script(PRICED)
    first, second = (team.post("chat", model, max_tokens=1000) for _ in range(2))
    assert (first.status_code, second.status_code, second.headers["x-should-retry"]) == (200, 429, "false")
    assert 3500 < int(second.headers["retry-after"]) <= 3660


def test_alert_only_lets_calls_past_the_guard_but_not_the_budget(gateway, upstream):
    team = Team(gateway, monthly_budget="0.0105", spend_guard="alert")
    assert at_once(9, team, upstream.script(PRICED), max_tokens=1000) == {"ok": 5, "budget_exceeded": 4}
    assert "spend_guard.tripped" in team.gateway.alert_kinds(team.name)


def test_keys_and_users_have_tighter_caps_of_their_own(gateway, upstream):
    team, model = (
        Team(gateway, {"users": ["*"]}, users={"*": {"hourly_budget": "0.003"}}),
        upstream.script(PRICED),
    )

    def status(headers):
        return team.post("chat", model, headers, max_tokens=1000).status_code

    assert [status({"x-tallygate-user": user}) for user in ("ann", "ann", "bo")] == [200, 429, 200]
    capped = bearer(gateway.key(team.name, monthly_budget="0.003"))
    assert [status(capped), status(capped), status({})] == [200, 429, 200]
    assert status({}) == 429
    assert [row["user"] for row in team.rows()] == ["ann", "bo", None, None]


@pytest.mark.parametrize(
    ("hourly", "limit"), [("0.3", None), ("0.1", 32_000), ("0.0401", 20_000), ("0.01", 429)]
)
def test_a_limit_that_does_not_fit_is_lowered_but_not_too_far(gateway, upstream, hourly, limit):
    team, model = Team(gateway, monthly_budget=hourly, hourly_fraction=1), upstream.script(Turn())
    reply = team.post("chat", model, max_tokens=128_000)
    if limit == 429:
        assert reply.status_code == 429
        return
    sent = upstream.seen(model)[0].body["max_tokens"]
    assert sent == pytest.approx(limit or 128_000, abs=50)
    assert reply.headers.get("x-tallygate-output-limit") == (limit and str(sent))


def test_an_open_hold_counts_and_a_bill_past_it_is_recorded_in_full(gateway, upstream):
    gate = threading.Event()
    team, model = Team(gateway), upstream.script(Fault(Turn(input=0, output=10**6), gate=gate))
    with ThreadPoolExecutor() as pool:
        pool.submit(team.post, "chat", model, max_tokens=1000, n=3)
        eventually(lambda: upstream.seen(model))
        assert 3 * CALL < Decimal(team.usage().held) < 3 * CALL + Decimal("0.0002")
        gate.set()
    assert (team.usage().month, team.usage().held, team.gateway.alert_kinds(team.name)) == (
        "2",
        "0",
        ["budget.overrun"],
    )


@pytest.mark.long
@pytest.mark.slow
def test_a_kill_under_load_loses_nothing_that_a_client_received(tmp_path, upstream, new_database):
    async def load(team, model, received):
        async def keep_calling(session, stream):
            for _ in range(2000):
                received.append(await one_call(session, team, model, stream=stream))
                if len(received) == 300:
                    team.gateway.kill()

        async with aiohttp.ClientSession() as session:
            await asyncio.gather(
                *(keep_calling(session, i % 2 == 0) for i in range(24)), return_exceptions=True
            )

    with Gateway(tmp_path, upstream.config(), database_url=new_database()) as gateway:
        team, received = Team(gateway.start(workers=2)), []
        model = upstream.script(Fault(delay=0.01))
        # One call is certain to be in progress at the kill.
        stalled = upstream.script(Fault(gate=threading.Event()))
        with ThreadPoolExecutor() as pool:
            pool.submit(team.post, "chat", stalled)
            eventually(lambda: upstream.seen(stalled))
            asyncio.run(load(team, model, received))
        assert team.usage().held != "0"
        gateway.start()
        eventually(lambda: team.usage().held == "0", seconds=30)
        rows = {row["id"]: row for row in team.rows()}
        events = [event["detail"]["call"] for event in gateway.events(team.name, "model.call")]
        assert sorted(events) == sorted(rows)
        assert {rows[call]["status"] for call in received} == {"ok"}
        assert len(rows) >= len(upstream.seen(model))
        assert {row["estimated"] for row in rows.values() if row["status"] == "abandoned"} == {True}
        assert Decimal(team.usage().month) == sum(Decimal(row["cost"]) for row in rows.values())
        with gateway.installation.database.connect() as connection:
            assert audit.verify_store(connection, team.name).ok
