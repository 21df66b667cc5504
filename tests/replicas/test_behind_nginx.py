"""Whichever replica a request reaches, the answer is that of one gateway."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal

import pytest

from tests.approvals.refunds import Shop as Refunds
from tests.console import people
from tests.flow.office import EVE, KIM, Office
from tests.replicas.cluster import cluster, set_host_clock
from tests.runtime.shop import DONE, REVIEWED, STEPS, Shop, look, refund
from tests.support.admin import Api
from tests.support.gateway import bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam, refused, said
from tests.support.provider import Fault, Turn
from tests.support.team import Team, request
from tests.support.waiting import eventually
from tests.support.workers import wait_out_the_caches

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def gateway(postgres, tmp_path_factory, upstream):
    with cluster(postgres, tmp_path_factory, upstream.config()) as front:
        yield front


def at_once(call, times):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(lambda _: call(), range(times)))


def reached(gateway, call, times=4):
    """The results, having checked in nginx's log that both replicas had their turn."""
    before = len(gateway.access_log.read_text())
    results = [call() for _ in range(times)]
    addresses = [replica.url.removeprefix("http://") for replica in gateway.replicas]
    eventually(lambda: all(address in gateway.access_log.read_text()[before:] for address in addresses))
    return results


def test_a_cap_holds(gateway, upstream):
    team, model = Team(gateway, monthly_budget="0.0005", hourly_fraction=1), upstream.script(Turn())
    statuses = Counter(r.status_code for r in at_once(lambda: team.post("chat", model, max_tokens=10), 60))
    assert statuses.keys() == {200, 429}
    assert statuses[200] == len(upstream.seen(model)) == len(team.rows())
    assert Decimal("0.0003") < sum(Decimal(row["cost"]) for row in team.rows()) <= Decimal("0.0005")
    assert team.usage().held == "0"


def test_a_rate_is_shared_though_one_host_has_the_wrong_time(gateway, upstream):
    team, model = Team(gateway, requests_per_minute=3), upstream.script(Turn())
    replies = reached(gateway, lambda: team.post("chat", model), 8)
    assert [reply.status_code for reply in replies] == [200] * 3 + [429] * 5
    assert all(int(reply.headers["retry-after"]) <= 20 for reply in replies[3:])


def test_a_step_of_a_hosts_clock_changes_no_time_and_doctor_tells_of_it(gateway, upstream):
    team, model, wrong = Team(gateway), upstream.script(Turn()), gateway.replicas[1]
    started = time.time()
    set_host_clock(wrong, -86_400)
    reached(gateway, lambda: team.post("chat", model).raise_for_status())
    times = [
        datetime.fromisoformat(event["time"]).timestamp() for event in gateway.events(team.name, "model.call")
    ]
    assert len(times) == 4
    assert started - 1 < min(times) <= max(times) < time.time() + 1
    checks = wrong.doctor()
    assert (checks["clock"]["status"], checks["roles"]["status"]) == ("warn", "ok")
    assert "behind the database's" in checks["clock"]["message"]


def test_an_approval_is_spent_once(gateway, host):
    shop = Refunds(gateway, host)
    [asked] = set(reached(gateway, lambda: shop.held(25)))
    shop.reviewer.approve(asked)
    at_once(lambda: shop.refund(25), 8)
    assert (shop.ledger(), shop.reviewer.show(asked)["status"]) == ([25], "spent")


def test_a_runs_labels_are_known_everywhere(gateway, host):
    office = Office(gateway, host)
    token = office.post("/runs", office.key, input=f"Summarise my inbox for {KIM}").json()["token"]
    office.call(token, "inbox")
    for result in reached(gateway, lambda: office.call(token, "send", to=EVE)):
        assert refused(result) == ("needs_human", "unvouched_target")
    reached(gateway, lambda: office.call(token, "send", to=KIM))
    assert office.sent == [KIM] * 4


def test_a_switch_and_a_revocation_reach_every_replica(gateway, upstream):
    team, model = Team(gateway), upstream.script(Turn())
    key = gateway.new_key(team.name)
    team.key = key.key

    def statuses():
        wait_out_the_caches()
        return {reply.status_code for reply in reached(gateway, lambda: team.post("chat", model))}

    assert statuses() == {200}
    gateway.cli("stop", "route", "openai/*", "--all", "--reason", "a drill")
    assert 200 not in statuses()
    gateway.cli("resume", "route", "openai/*", "--all")
    assert statuses() == {200}
    Api(gateway, gateway.key(team.name, "admin")).ok("DELETE", f"/keys/{key.id}")
    assert statuses() == {401}


def test_an_mcp_session_is_one_session(gateway, host):
    counts = Counter()

    async def count(call):
        counts[call.peer] += 1
        return text(counts[call.peer])

    wire = McpTeam(gateway, {"app": {"url": host.add(Server(count))}}).wire("/mcp/app", "session")
    assert reached(gateway, lambda: said(wire.call("count"))) == [1, 2, 3, 4]
    gateway.http.delete("/mcp/app", headers=wire.headers).raise_for_status()
    wait_out_the_caches()
    assert {reply.status_code for reply in reached(gateway, lambda: wire.post("tools/list"))} == {404}


def test_a_console_session_begins_and_ends_everywhere(gateway):
    team = Team(gateway)
    with people.Person(gateway.url) as person:
        person.enter(people.link(gateway.installation, gateway.url, team.name, "admin"))
        assert all(team.name in page for page in reached(gateway, lambda: person.read("keys")))
        cookies = dict(person.cookies.jar._cookies["127.0.0.1"]["/console"])
        person.submit("sign-out")
        for cookie in cookies.values():
            person.cookies.jar.set_cookie(cookie)
        assert not any(team.name in page.text for page in reached(gateway, lambda: person.get("keys")))


def test_hosted_runs_are_each_played_once(gateway, host, upstream):
    shops = [
        Shop(gateway, host, upstream, [look(), refund(), DONE], steps=STEPS, contract=REVIEWED)
        for _ in range(4)
    ]
    runs = [shop.start() for shop in shops]
    for shop, run in zip(shops, runs, strict=True):
        shop.decide(run)
        assert shop.reaches(run, "completed")["reply"] == "Refunded."
        assert (len(shop.ledger), len(shop.requests)) == (1, 3)


def test_a_draining_replica_fails_readiness_first_and_no_call(gateway, upstream):
    team, gate, leaving = Team(gateway), threading.Event(), gateway.replicas[0]
    slow, quick = upstream.script(Fault(after=1, gate=gate)), upstream.script(Turn())
    body = request("chat", f"openai/{slow}", stream=True)
    with leaving.http.stream("POST", "/v1/chat/completions", json=body, headers=bearer(team.key)) as stream:
        leaving.process.terminate()
        eventually(lambda: leaving.http.get("/readyz").status_code == 503)
        assert leaving.http.get("/healthz").status_code == 200
        statuses = set()
        while not any("," in line for line in gateway.access_log.read_text().splitlines()[-4:]):
            statuses.add(team.post("chat", quick).status_code)
        gate.set()
        assert stream.read().rstrip().endswith(b"data: [DONE]")
    leaving.process.wait(30)
    assert statuses == {200}
    assert (team.usage().held, {row["status"] for row in team.rows()}) == ("0", {"ok"})
    assert gateway.cli("audit", "verify")["ok"]
