"""A route with several deployments."""

import uuid
from collections import Counter
from email.utils import formatdate
from time import monotonic, time

import pytest

from tallygate.config import Deployment
from tallygate.core import jsonio
from tallygate.models import Routes, spreading
from tallygate.models.health import MAX_RETRY_AFTER_SECONDS, Health
from tallygate.models.request import Request
from tests.support.gateway import bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam
from tests.support.provider import PRICE, Fault, Turn
from tests.support.team import Team, request
from tests.support.waiting import eventually
from tests.switches.support import Board


@pytest.fixture
def pair(upstream):
    def script(eu=(), us=()):
        name = uuid.uuid4().hex[:8]
        for region, turns in (("eu", eu), ("us", us)):
            upstream.script(*turns or [Turn()], model=f"{name}-{region}")
        return name

    return script


def went(team):
    return [row["provider"].rpartition("-")[2] for row in team.rows()]


def first_choices(bodies):
    deployments = [{"model": str(weight), "weight": weight} for weight in (0, 1, 3)]
    models = {"m": {"provider": "p", "price": PRICE, "deployments": deployments}}
    routes = Routes(Deployment(providers={"p": {"api": "openai"}}, models=models)).deployments("m")
    requests = (Request(jsonio.encode({"model": "m", **body}), {}) for body in bodies)
    return Counter(spreading.order("acme", one, routes)[0].model for one in requests)


@pytest.mark.parametrize("keyed", [False, True])
def test_calls_follow_the_weights(keyed):
    chosen = first_choices({"prompt_cache_key": str(n) if keyed else None} for n in range(4000))
    assert chosen.keys() == {"1", "3"}
    assert 2800 < chosen["3"] < 3200


def test_a_long_conversation_stays_where_its_cache_is():
    opening = "Read this. " * 500
    marked = [{"type": "text", "text": opening, "cache_control": {"type": "ephemeral"}}]
    later = [{"role": "assistant", "content": "Yes"}, {"role": "user", "content": "Go on"}]
    bodies = [{"messages": [{"role": "user", "content": marked}]}]
    bodies += ({"messages": [{"role": "user", "content": opening}, *later * n]} for n in range(60))
    assert len(first_choices(bodies)) == 1


@pytest.mark.parametrize(
    ("name", "value", "seconds"),
    [
        (b"retry-after", "90", 90),
        (b"retry-after-ms", "90000", 90),
        (b"retry-after", None, 90),
        (b"retry-after", "1e99", MAX_RETRY_AFTER_SECONDS),
        *((b"retry-after", junk, 0) for junk in ("soon", "nan", "-5")),
    ],
)
def test_each_form_of_retry_after(name, value, seconds):
    health = Health(30)
    health.failed([(name, (value or formatdate(time() + 90, usegmt=True)).encode())])
    assert max(health.barred_until - monotonic(), 0) == pytest.approx(seconds, abs=10)


@pytest.mark.parametrize("stream", [False, True])
def test_a_failing_deployment_cools_down_and_comes_back(team, pair, stream):
    name = f"openai-standby/{pair(eu=[Fault(status=500), Turn()])}"
    team.post("chat", name, stream=stream).raise_for_status()
    assert (went(team), [row["cost"] for row in team.rows()]) == (["eu", "us"], ["0", "0.0002"])
    eventually(lambda: team.post("chat", name).is_success and went(team)[-1] == "eu")
    assert team.rows()[-1]["cost"] == "0.00002"


@pytest.mark.parametrize("status", [503, 424], ids=["unavailable", "bedrock-model-error"])
def test_a_failure_is_not_repeated_while_another_deployment_works(team, pair, status):
    name = f"openai-spread/{pair(eu=[Fault(status=status)])}"
    assert {team.post("chat", name).status_code for _ in range(15)} == {200}
    assert went(team).count("eu") == 1


def test_nothing_is_sent_while_every_provider_has_asked_for_a_pause(team, pair):
    eu, us = ([Fault(status=429, headers={"retry-after": seconds})] for seconds in ("300", "100"))
    name = f"openai-spread/{pair(eu, us)}"
    assert team.post("chat", name).status_code == 429
    refused = team.post("chat", name)
    assert (refused.json()["error"]["code"], sorted(went(team))) == ("provider_rate_limited", ["eu", "us"])
    assert 50 < int(refused.headers["retry-after"]) <= 100


def test_each_deployment_is_held_at_its_own_price(gateway, pair, upstream):
    team = Team(gateway, monthly_budget="0.3", hourly_fraction=1)
    name = pair(eu=[Fault(status=500)])
    team.post("chat", f"openai-standby/{name}").raise_for_status()
    [cheap], [dear] = (upstream.seen(f"{name}-{region}") for region in ("eu", "us"))
    assert dear.body["max_tokens"] * 20 <= 300_000 < cheap.body["max_tokens"] * 20


def test_stored_and_sealed_state_stays_with_its_deployment(team, pair):
    name = f"openai-standby/{pair(eu=[Fault(status=409, headers={'retry-after-ms': '1'}), Turn()])}"
    stored = team.post("responses", name).json()["id"]
    team.post("responses", name, previous_response_id=stored).raise_for_status()
    team.gateway.http.get(f"/v1/responses/{stored}", headers=team.headers()).raise_for_status()
    assert went(team) == ["eu", "us", "us"]

    blink = Fault(status=500, headers={"retry-after-ms": "1"})
    name = f"anthropic-standby/{pair(eu=[blink, Turn()], us=[Turn(sealed=uuid.uuid4().hex)])}"
    said = {"role": "assistant", "content": team.post("messages", name).json()["content"]}
    team.post("messages", name, messages=[said, {"role": "user", "content": "And?"}]).raise_for_status()
    team.post("messages", name).raise_for_status()
    assert went(team)[3:] == ["eu", "us", "us", "eu"]


def test_no_deployment_or_fallback_crosses_a_region_rule(gateway, pair):
    team = Team(gateway, regions=["eu-*"])
    assert team.post("chat", f"openai-standby/{pair(eu=[Fault(status=500)])}").status_code == 500
    refused = team.post("chat", "openai-spare")
    assert (refused.status_code, refused.json()["error"]["code"]) == (403, "region_not_allowed")
    assert went(team) == ["eu"]
    assert gateway.http.get("/v1/models", headers=team.headers()).json()["data"] == []


def test_no_deployment_or_fallback_crosses_a_clearance(gateway, host, pair, upstream):
    async def payroll(call):
        return text({"salary": 1})

    tools = {"payroll": {"effect": "read", "returns": "verified", "data_class": "restricted"}}
    team = McpTeam(gateway, {"hr": {"url": host.add(Server(payroll, stateless=True)), "tools": tools}})
    key = gateway.key(team.name, "runs", "mcp", "gateway")
    token = gateway.http.post("/runs", json={"input": "Pay"}, headers=bearer(key)).json()["token"]
    team.wire("/mcp/hr", key=token).result("tools/call", {"name": "payroll", "arguments": {}})
    name, before = pair(us=[Fault(status=500)]), len(upstream.requests)
    statuses = [
        gateway.http.post(
            "/v1/chat/completions", json=request("chat", route), headers=bearer(token)
        ).status_code
        for route in (f"openai-standby/{name}", f"openai-spread/{name}")
    ]
    assert statuses == [500, 403]
    assert [seen.body["model"] for seen in upstream.requests[before:]] == [f"{name}-us"]


def test_a_stopped_provider_leaves_a_route_its_other_deployment(team, pair):
    board, name = Board(team.gateway, team.name), f"openai-standby/{pair()}"
    team.post("chat", name).raise_for_status()
    board.stop("provider", team.rows()[0]["provider"])
    team.post("chat", name).raise_for_status()
    board.stop("provider", team.rows()[1]["provider"])
    assert team.post("chat", name).json()["error"]["code"] == "provider_stopped"
    assert went(team) == ["eu", "us"]
