"""Members of the providers' APIs that change the bill, the tools or whose state a request uses."""

import json
from decimal import Decimal

import pytest

from tallygate.doors.llm.proposed import ResponsesReply
from tests.models.sorting import sort
from tests.support.provider import Turn
from tests.support.team import Team
from tests.support.wire import event

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
HELLO = {"role": "user", "content": "Hello"}


def costs(team):
    return [Decimal(row["cost"]) for row in team.rows()]


@both_ways
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_call_is_charged_at_the_tier_that_served_it(team, upstream, api, stream):
    asked_and_served = [("auto", "priority"), ("priority", "default"), ("flex", "unheard-of")]
    model = "gpt-5-mini-2025-08-07"
    for asked, served in asked_and_served:
        upstream.script(Turn(more={"service_tier": served}), model=model)
        team.post(api, f"openai-bundled/{model}", service_tier=asked, stream=stream)
    assert costs(team) == [Decimal("0.0000225"), Decimal("0.0000125"), Decimal("0.00000625")]


@both_ways
def test_fast_mode_that_was_not_used_is_not_charged(team, upstream, stream):
    for speed in ("standard", "fast"):
        usage = {"input_tokens": 1000, "output_tokens": 0, "speed": speed}
        upstream.script(Turn(usage=usage), model="claude-opus-5-6")
        team.post("messages", "anthropic-bundled/claude-opus-5-6", speed="fast", stream=stream)
    standard, fast = costs(team)
    assert standard == Decimal("0.004") < fast


def test_a_twelve_hour_cache_write_costs_twice_the_input(team, upstream):
    details = {"cache_write_tokens": 1000, "cache_write_tokens_details": {"ttl_12h_tokens": 1000}}
    usage = {"input_tokens": 1000, "input_tokens_details": details, "output_tokens": 0}
    team.post("responses", f"cached/{upstream.script(Turn(usage=usage))}")
    assert costs(team) == [Decimal("0.01")]


@both_ways
def test_searches_are_charged_as_the_provider_counts_them(team, upstream, stream):
    counted = {"tool_usage": {"web_search": {"num_requests": 1}}}
    model = upstream.script(Turn(input=0, output=0, searches=3, more=counted))
    team.post("responses", model, tools=[{"type": "web_search"}], stream=stream)
    assert costs(team) == [Decimal("0.01")]


def update(**tools):
    return {"input": [HELLO, {"type": "configuration_update", "tools": tools}]}


def test_tools_can_be_changed_in_the_middle_of_a_conversation(team):
    pay = {"type": "function", "name": "pay", "parameters": {}}
    changes = update(add=[{"definition": pay}, {"reference": {"name": "a"}}], remove=[{"name": "b"}])
    assert team.post("responses", "openai/any", **changes).status_code == 200


SEARCH = {"type": "web_search"}


@pytest.mark.parametrize(
    ("declared", "bound"),
    [
        (update(add=[{"definition": SEARCH}]), 10),
        ({"input": [{"type": "additional_tools", "role": "developer", "tools": [SEARCH]}, HELLO]}, 10),
        ({"tools": [SEARCH]}, None),
    ],
    ids=["update", "additional", "top-level"],
)
def test_a_search_tool_in_a_stored_conversation_is_bounded_in_later_turns(team, upstream, declared, bound):
    model = upstream.script(Turn(), Turn(), Turn())
    reply = team.post("responses", model, **declared)
    for _ in range(2):
        reply = team.post("responses", model, previous_response_id=reply.json()["id"])
    sent = [json.loads(seen.raw).get("max_tool_calls") for seen in upstream.seen(model)]
    assert sent == [10, bound, bound]


@both_ways
def test_a_model_that_always_searches_pays_for_the_search(team, upstream, stream):
    model = upstream.script(Turn(input=0, output=0), model="gpt-5-search-api")
    team.post("chat", f"openai/{model}", stream=stream)
    assert [(row["web_searches"], row["cost"]) for row in team.rows()] == [(1, "0.01")]


def test_the_search_of_such_a_model_is_held(gateway):
    poor = Team(gateway, monthly_budget="0.005", hourly_fraction=1)
    models = ("openai/gpt-4o-search-preview", "openai/gpt-4o")
    assert [poor.post("chat", model, max_tokens=1).status_code for model in models] == [429, 200]


FETCH = {"type": "tool_addition", "tool": {"definition": {"type": "web_fetch_20260318"}}}
SUMMARY = {"type": "compaction", "content": "So far.", "tool_changes": [FETCH]}
AUDIO = {"type": "input_audio", "audio_url": "data:audio/wav;base64,AAAA"}


@pytest.mark.parametrize(
    ("api", "more", "name"),
    [
        ("responses", update(add=[{"definition": {"type": "mcp"}}]), "tools.mcp"),
        ("responses", update(replace=[{"definition": {"type": "mcp"}}]), "tools.mcp"),
        ("responses", {"input": [{"role": "user", "content": [AUDIO]}]}, "input_audio"),
        ("messages", {"messages": [{"role": "user", "content": [SUMMARY]}]}, "tools.web_fetch_20260318"),
        ("messages", {"user_profile_id": "uprof_1"}, "user_profile_id"),
        ("chat", {"data_sources": [{"type": "azure_search"}]}, "data_sources"),
    ],
)
def test_other_spellings_of_a_refused_feature(team, api, more, name):
    error = team.post(api, "anthropic/any" if api == "messages" else "openai/any", **more).json()["error"]
    assert (error["code"], error["message"].split()[0]) == ("unsupported_feature", repr(name))


@pytest.mark.parametrize(
    "item",
    [
        {"type": "current_time_reminder", "current_time": "2027-01-01T00:00:00Z"},
        {"type": "reasoning_deadline", "deadline": "2027-01-01T00:00:00Z", "reason": "activated"},
        {"type": "tool_search_call", "arguments": {}, "call_id": None, "execution": "server"},
        {"type": "local_shell_call_output", "output": "done"},
    ],
    ids=lambda item: item["type"],
)
def test_an_item_that_is_whole_can_be_sent_back_unstored(team, item):
    reply = team.post("responses", "openai/any", store=False, input=[HELLO, item | {"id": "item_1"}])
    assert reply.status_code == 200


@pytest.mark.parametrize(
    ("item", "proposed"),
    [
        ({"type": "clock_call"}, False),
        ({"type": "tool_search_call", "execution": "server", "arguments": {"q": "a"}}, False),
        ({"type": "tool_search_call", "execution": "client", "arguments": {"q": "a"}}, True),
        ({"type": "shell_call", "execution": "server", "action": {"commands": ["ls"]}}, True),
    ],
)
def test_a_call_that_the_provider_ran_is_not_proposed_to_the_client(item, proposed):
    item = item | {"id": "item_1", "call_id": "call_1"}
    _, sorter, _ = sort("responses", event({"type": "response.output_item.added", "item": item}))
    assert bool(sorter.held) == proposed
    assert bool(ResponsesReply(json.dumps({"output": [item]}).encode()).calls()) == proposed


RESULTS = [{"type": "web_search_result", "encrypted_content": name} for name in ("first", "last")]


@pytest.mark.parametrize(
    "data",
    [
        {"type": "content_block_delta", "delta": {"type": "compaction_delta", "encrypted_content": "last"}},
        {
            "type": "content_block_start",
            "content_block": {"type": "web_search_tool_result", "content": RESULTS},
        },
    ],
)
def test_encrypted_content_is_tied_to_the_deployment_that_made_it(data):
    assert sort("messages", event(data))[0].sealed == ["last"]
