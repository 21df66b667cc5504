"""What a call costs, however it ends."""

import json
import threading
from contextlib import closing
from decimal import Decimal
from http.client import HTTPConnection

import pytest

from tests.support.provider import PROVIDER_KEY, Fault, Turn
from tests.support.team import APIS, PATHS, Team, request, route
from tests.support.waiting import eventually

pytestmark = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])

CACHE_WRITES = {
    "messages": {"input_tokens": 6, "cache_creation_input_tokens": 159_217, "output_tokens": 2745},
    "chat": {
        "prompt_tokens": 159_223,
        "prompt_tokens_details": {"cache_write_tokens": 159_217},
        "completion_tokens": 2745,
    },
    "responses": {
        "input_tokens": 159_223,
        "input_tokens_details": {"cache_write_tokens": 159_217},
        "output_tokens": 2745,
    },
}


@pytest.mark.parametrize("api", APIS)
def test_buckets_do_not_overlap(team, upstream, api, stream):
    model = upstream.script(Turn(usage=CACHE_WRITES[api]))
    team.post(api, f"{'opus' if api == 'messages' else 'cached'}/{model}", stream=stream)
    [row] = team.rows()
    assert (row["cost"], row["input_tokens"], row["cache_write_tokens"]) == ("1.06376125", 6, 159_217)


def test_the_tier_follows_the_whole_prompt(team, upstream, stream):
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 150_000, "output_tokens": 100}
    usage |= {"cache_creation_input_tokens": 60_000, "cache_creation": {"ephemeral_1h_input_tokens": 50_000}}
    upstream.script(Turn(usage=usage), model="claude-sonnet-4-5")
    team.post("messages", "anthropic-bundled/claude-sonnet-4-5", stream=stream)
    per_million = (
        1000 * 6 + 150_000 * Decimal("0.6") + 10_000 * Decimal("7.5") + 50_000 * 12 + 100 * Decimal("22.5")
    )
    assert Decimal(team.usage().month) == per_million / 10**6


def test_a_service_tier_has_its_bundled_price(team, stream):
    for tier in ("default", "flex", "priority"):
        team.post("chat", "openai-bundled/gpt-5-mini", service_tier=tier, stream=stream)
    assert [row["cost"] for row in team.rows()] == ["0.0000125", "0.00000625", "0.0000225"]


@pytest.mark.parametrize("api", APIS)
def test_zero_usage_is_a_value_and_none_is_estimated(team, upstream, api, stream):
    model = upstream.script(Turn(input=0, output=0), Turn(usage=False), Turn(input=-5))
    for _ in range(3):
        assert team.post(api, model, stream=stream).status_code == 200
    assert [(row["cost"] == "0", row["estimated"]) for row in team.rows()] == [
        (True, False),
        *[(False, True)] * 2,
    ]


@pytest.mark.parametrize(
    ("api", "tool", "bound"),
    [
        ("responses", {"type": "web_search"}, "max_tool_calls"),
        ("messages", {"type": "web_search_20250305"}, "max_uses"),
    ],
)
def test_web_search_is_bounded_and_metered(team, upstream, api, tool, bound, stream):
    model = upstream.script(Turn(searches=2))
    team.post(api, model, tools=[tool], stream=stream)
    assert f'"{bound}":10'.encode() in upstream.seen(model)[0].raw
    assert (team.rows()[0]["web_searches"], team.usage().month) == (2, "0.02002")


@pytest.mark.parametrize("api", APIS)
def test_a_provider_error_is_passed_on_without_the_key_and_is_free(team, upstream, api, stream):
    model = upstream.script(Fault(status=400), Fault(status=401))
    replies = [team.post(api, model, stream=stream) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [400, 502]
    assert "scripted" in replies[0].text
    assert PROVIDER_KEY not in replies[0].text + replies[1].text
    assert [(row["status"], row["cost"]) for row in team.rows()] == [("failed", "0")] * 2


@pytest.mark.parametrize("api", APIS)
def test_a_client_that_hangs_up_is_still_charged(gateway, team, upstream, api, stream):
    gate = threading.Event()
    model = upstream.script(Fault(after=-2, gate=gate))
    body = request(api, route(api, model), stream=stream)
    with closing(HTTPConnection(gateway.url.removeprefix("http://"))) as client:
        client.request(
            "POST", PATHS[api], json.dumps(body), team.headers({"content-type": "application/json"})
        )
        eventually(lambda: upstream.seen(model))
        rest = client.getresponse().read if stream else client.getresponse
        client.sock.settimeout(0.2)
        with pytest.raises(TimeoutError):
            rest()
    if stream:
        eventually(lambda: upstream.seen(model)[0].dropped)
    gate.set()
    [row] = eventually(team.rows)
    assert (row["status"], row["estimated"]) == (("interrupted", True) if stream else ("ok", False))
    assert Decimal(row["cost"]) >= Decimal("0.00002")
    assert team.usage().held == "0"


def family(api):
    return route(api, "").rstrip("/")


@pytest.mark.parametrize("api", APIS)
def test_fallbacks_are_tried_before_the_first_byte(team, upstream, api, stream):
    for name in ("down", f"first/{upstream.script(Fault(status=529))}"):
        assert team.post(api, f"{family(api)}-{name}", stream=stream).status_code == 200
    assert [(row["status"], row["cost"]) for row in team.rows()] == [("failed", "0"), ("ok", "0.00005")] * 2
    assert team.post(api, f"{family(api)}-first/{upstream.script(Fault(status=400))}").status_code == 400


def test_a_timeout_falls_back_and_is_charged_as_an_estimate(team, upstream, stream):
    assert (
        team.post("chat", f"impatient/{upstream.script(Fault(delay=30))}", stream=stream).status_code == 200
    )
    assert [(row["status"], row["estimated"]) for row in team.rows()] == [("failed", True), ("ok", False)]


def test_a_fallback_is_never_a_model_that_the_tenant_may_not_use(gateway, stream):
    team = Team(gateway, models=["openai-down"])
    assert team.post("chat", "openai-down", stream=stream).status_code == 502


@pytest.mark.parametrize("api", ["messages", "responses"])
def test_sealed_state_stays_with_the_provider_that_made_it(team, upstream, api, stream):
    def follow_up(model, sealed):
        thinking = [
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "", "signature": sealed}]}
        ]
        state = {"messages": thinking} if api == "messages" else {"input": [{"encrypted_content": sealed}]}
        return team.post(api, f"{family(api)}-first/{model}", stream=stream, **state)

    upstream.script(Turn(sealed="from-the-spare"), model="spare")
    team.post(api, f"{family(api)}-first/{upstream.script(Fault(status=500))}", stream=stream)
    assert follow_up(upstream.script(Turn()), "from-the-spare").status_code == 200
    assert team.rows()[-1]["provider"] == f"{family(api)}-spare"
    assert follow_up(upstream.script(Fault(status=500)), "from-the-first").status_code == 500
