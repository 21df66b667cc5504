"""What reaches the provider, and what is refused before it."""

import base64
import json

import pytest

from tests.support.provider import Turn
from tests.support.team import APIS, PATHS, Team, request, route

LIMIT_FIELDS = {"chat": "max_tokens", "responses": "max_output_tokens", "messages": "max_tokens"}


def send(team, api, content):
    return team.gateway.http.post(PATHS[api], content=content, headers=team.headers())


@pytest.mark.parametrize("api", APIS)
def test_only_the_model_and_the_output_limit_change(team, upstream, api):
    model = upstream.script(Turn())
    odd = b'{ "b":1.10, "a":123456789012345678901234567890, "c":"\\u00e9\\/" }'
    sent = json.dumps(request(api, route(api, model))).encode()[:-1] + b', "unknown": ' + odd + b"}"
    assert send(team, api, sent).status_code == 200
    [seen] = upstream.seen(model)
    assert odd in seen.raw
    assert seen.body == json.loads(sent) | {"model": model, LIMIT_FIELDS[api]: 32000}


def test_an_openai_model_gets_its_own_limit_in_the_field_that_it_takes(team, upstream):
    team.post("chat", "openai/gpt-4o-mini")
    assert upstream.seen("gpt-4o-mini")[-1].body["max_completion_tokens"] == 16384


def test_headers_that_could_trim_usage_or_switch_accounts_are_dropped(team, upstream):
    model = upstream.script(Turn())
    team.post("responses", model, {"x-codex-exclude": "usage", "openai-project": "other", "cookie": "a=b"})
    assert not {"x-codex-exclude", "openai-project", "cookie"} & upstream.seen(model)[0].headers.keys()


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        (b",", "not valid JSON"),
        (b',"model":"other"}', "duplicate key"),
        (b',"Model":"other"}', "only by case"),
        (b',"\xc5\xbftream":true}', "only by case"),
        (b',"stream":"yes"}', "'stream' must be true or false"),
        (b',"x":' + b"[" * 5000 + b"]" * 5000 + b"}", "nested deeper than 200"),
        (b',"x":"\xff"}', "not valid JSON"),
        (b',"x":NaN}', "not valid JSON"),
        (b',"tools":"all"}', "'tools' must be a list"),
        *(
            (b',"max_tokens":%s,"max_output_tokens":%s}' % (n, n), "whole number")
            for n in (b"-1", b'"9"', b"1e999")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_costs_nothing(team, upstream, api, tail, cause):
    model = upstream.script(Turn())
    reply = send(team, api, json.dumps(request(api, route(api, model))).encode()[:-1] + tail)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]["message"]
    assert (reply.json().get("type") == "error") == (api == "messages")
    assert not upstream.seen(model)
    assert (team.usage().calls, team.usage().held) == (0, "0")


def test_twenty_megabytes_of_images_pass_under_a_small_budget(gateway):
    image = {
        "type": "image_url",
        "image_url": {"url": "data:image/png;base64," + base64.b64encode(bytes(5 << 20)).decode()},
    }
    messages = [{"role": "user", "content": [image] * 4}]
    assert Team(gateway, monthly_budget=10).post("chat", "openai/any", messages=messages).status_code == 200


@pytest.mark.parametrize(
    ("unit", "times", "cause"), [(b" ", 65 << 20, "64 MiB"), (b"[],", 2_100_000, "values")]
)
def test_an_oversized_request_is_refused(team, unit, times, cause):
    reply = send(team, "chat", unit * times)
    assert reply.status_code == 413
    assert cause in reply.text


def blocks(*content):
    return [{"role": "user", "content": list(content)}]


@pytest.mark.parametrize(
    ("api", "more", "name"),
    [
        ("responses", {"background": True}, "background"),
        ("responses", {"conversation": "conv_1"}, "conversation"),
        ("responses", {"prompt": {"id": "pmpt_1"}}, "prompt"),
        ("responses", {"tools": [{"type": "mcp", "server_label": "x"}]}, "tools.mcp"),
        (
            "responses",
            {"tools": [{"type": "file_search", "vector_store_ids": ["vs_1"]}]},
            "tools.file_search",
        ),
        (
            "responses",
            {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]},
            "tools.shell",
        ),
        ("responses", {"input": [{"type": "additional_tools", "tools": [{"type": "mcp"}]}]}, "tools.mcp"),
        ("responses", {"input": blocks({"type": "input_file", "file_id": "file_1"})}, "file_id"),
        ("chat", {"messages": blocks({"type": "file", "file": {"file_id": "file_1"}})}, "file_id"),
        ("chat", {"modalities": ["text", "audio"]}, "modalities"),
        *((api, {"n_predict": -1}, "n_predict") for api in APIS),
        ("responses", {"max_completion_tokens": 9000}, "max_completion_tokens"),
        ("chat", {"service_tier": "priority"}, "service_tier"),
        ("messages", {"mcp_servers": [{"url": "x"}]}, "mcp_servers"),
        ("messages", {"fallbacks": [{"model": "x"}]}, "fallbacks"),
        ("messages", {"container": "container_1"}, "container"),
        ("messages", {"tools": [{"type": "code_execution_20260120"}]}, "tools.code_execution_20260120"),
        (
            "messages",
            {"messages": blocks({"type": "tool_result", "content": [{"source": {"file_id": "f"}}]})},
            "file_id",
        ),
        ("messages", {"headers": {"anthropic-workspace-id": "w"}}, "anthropic-workspace-id"),
    ],
)
def test_what_cannot_be_metered_or_guarded_is_refused_by_name(team, upstream, api, more, name):
    model = upstream.script(Turn())
    error = team.post(api, model, **more).json()["error"]
    assert (error["code"], error["message"].split()[0]) == ("unsupported_feature", repr(name))
    assert not upstream.seen(model)


def test_a_route_can_allow_a_feature(team):
    assert team.post("responses", "lenient/any", background=True).status_code == 200


def test_a_model_with_no_price_is_refused_naming_the_setting(team):
    error = team.post("chat", "openai-bundled/unheard-of").json()["error"]
    assert error["code"] == "model_not_priced"
    assert "models.openai-bundled/*.price" in error["message"]


def test_the_wrong_api_says_which_one_fits(team):
    assert "/v1/messages" in team.post("responses", "anthropic/any").json()["error"]["message"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_stored_response_belongs_to_one_tenant(gateway, team, upstream, stream):
    made = team.post("responses", "openai/any", stream=stream)
    response = json.loads(made.text.rpartition("data: ")[2])["response"] if stream else made.json()
    response_id, item_id = response["id"], response["output"][0]["id"]

    def uses(who, response_id, item_id):
        http, url = gateway.http, f"/v1/responses/{response_id}"
        replies = [
            who.post("responses", "openai/any", previous_response_id=response_id),
            who.post("responses", "openai/any", prompt_cache_options={"comparison_response_id": response_id}),
            who.post("responses", "openai/any", input=[{"id": item_id}]),
            who.post("responses", "openai/any", input=[{"type": "reasoning", "id": item_id, "summary": []}]),
            *(http.get(url + rest, headers=who.headers()) for rest in ("", "/input_items")),
            http.post(f"{url}/cancel", headers=who.headers()),
            http.delete(url, headers=who.headers()),
        ]
        return [
            (reply.status_code, reply.text.replace(response_id, "").replace(item_id, "")) for reply in replies
        ]

    other, before = Team(gateway), len(upstream.requests)
    assert uses(other, response_id, item_id) == uses(other, "resp_none", "item_none")
    assert len(upstream.requests) == before
    assert {status for status, _ in uses(team, response_id, item_id)} == {200}


def test_an_anthropic_thread_belongs_to_one_tenant(gateway, team):
    first = team.post("messages", "anthropic/any", thread={"type": "create"}).json()
    thread = {"type": "continue", "previous_message_id": first["id"]}
    assert Team(gateway).post("messages", "anthropic/any", thread=thread).status_code == 404
    assert team.post("messages", "anthropic/any", thread=thread).status_code == 200


def test_tenants_do_not_share_a_prompt_cache_key(gateway, team, upstream):
    model = upstream.script(Turn())
    for who in (team, team, Team(gateway)):
        who.post("chat", model, prompt_cache_key="same")
    first, again, other = (seen.body["prompt_cache_key"] for seen in upstream.seen(model))
    assert first == again != other


def test_a_hold_stays_within_the_context_window(gateway):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    reply = Team(gateway, monthly_budget=3).post(
        "chat", "openai-bundled/gpt-5-mini", messages=blocks(*[image] * 70)
    )
    assert reply.status_code == 200


def test_a_stored_response_is_screened_like_the_reply(gateway, team, upstream, monkeypatch):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    monkeypatch.setattr(upstream, "respond", lambda seen: Turn(f"The token is {secret}."))
    made = team.post("responses", "openai/any")
    fetched = gateway.http.get(f"/v1/responses/{made.json()['id']}", headers=team.headers())
    assert "The token is" in fetched.text
    assert secret not in made.text + fetched.text
