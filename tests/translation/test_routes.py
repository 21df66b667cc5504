"""Gateways of their own: other mismatches, fallbacks, and Claude in the clouds."""

import json

import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from tallygate.config.loader import checked
from tallygate.config.models import Route
from tallygate.core.errors import Refusal
from tests.providers.aws import KEYS, bedrock
from tests.providers.cloud import HI, TURN, cloud, served
from tests.providers.google import service_account, vertex
from tests.support.gateway import Gateway
from tests.support.offline import offline
from tests.support.provider import PRICE, Fault, Turn
from tests.support.team import Team
from tests.translation.sdk_types import check

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream):
    config = upstream.config()
    gpt, claude = ({"provider": api, "price": PRICE} for api in ("openai", "anthropic"))
    config["models"] = {"gpt": gpt, "secret-gpt": gpt, "claude": claude, "secret-claude": claude}
    down = upstream.script(Fault(status=529))
    config["models"]["down"] = claude | {"model": down, "fallbacks": ["claude"]}
    config["models"]["lax"] = claude | {"ignore_fields": ["seed", "temperature", "modalities", "metadata"]}
    with Gateway(tmp_path_factory.mktemp("translation"), config) as started:
        yield started.start()


@pytest.mark.parametrize(
    ("api", "model", "hint"),
    [
        ("messages", "gpt", "fits /v1/messages: 'claude')"),
        (
            "responses",
            "claude",
            "/v1/messages or /v1/chat/completions, or a model that fits /v1/responses: 'gpt')",
        ),
    ],
)
def test_another_mismatch_lists_the_callers_routes_that_fit(gateway, api, model, hint):
    error = Team(gateway, models=["gpt", "claude"]).post(api, model).json()["error"]
    assert error["code"] == "wrong_api"
    assert error["message"].endswith(hint)


@pytest.mark.parametrize("stream", [False, True])
def test_a_fallback_is_translated_too(gateway, stream):
    team = Team(gateway)
    reply = team.post("chat", "down", stream=stream)
    assert (reply.status_code, reply.text.count('"assistant"')) == (200, 1)
    assert Turn().text[-2:] in reply.text
    assert [(row["route"], row["status"]) for row in team.rows()] == [("down", "failed"), ("claude", "ok")]


@pytest.mark.parametrize("stream", [False, True])
def test_only_the_fields_that_a_route_lists_are_ignored_and_the_reply_names_them(gateway, upstream, stream):
    team, extra = Team(gateway), {"seed": 0, "temperature": 1.5, "modalities": ["audio"]}
    reply = team.post("chat", "lax", stream=stream, **extra)
    assert (reply.status_code, reply.headers["x-tallygate-ignored"]) == (200, "seed, temperature, modalities")
    assert extra.keys().isdisjoint(upstream.seen("lax")[-1].body)
    assert "x-tallygate-ignored" not in team.post("chat", "lax", stream=stream).headers
    for model, field in (("lax", "presence_penalty"), ("claude", "seed")):
        message = team.post("chat", model, stream=stream, **{field: 1}).json()["error"]["message"]
        assert message.startswith(f"'{field}' cannot")
        assert "ignore_fields" in message


@pytest.mark.parametrize("field", ["messages", "tools[0].strict", "a\r\nb"])
def test_a_field_that_cannot_be_ignored_is_a_mistake_in_the_config(field):
    with pytest.raises(Refusal, match="cannot be ignored"):
        checked(Route, {"provider": "any", "ignore_fields": [field]})


def converse(team, model):
    chat = team.openai().chat.completions
    with chat.stream(model=model, messages=HI, temperature=0) as events:
        replies = [events.get_final_completion(), chat.create(model=model, messages=HI, temperature=0)]
    for reply in replies:
        message = reply.choices[0].message
        assert (message.content, message.tool_calls[0].function.name) == (TURN.text, "look")
    assert [row["estimated"] for row in team.rows()[-2:]] == [False, False]


@offline
def test_claude_on_bedrock_and_vertex(tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    token = {"access_token": "fake-token", "expires_in": 3600}
    with (
        cloud(bedrock) as aws,
        cloud(vertex) as google,
        cloud(lambda _: web.json_response(token)) as tokens,
    ):
        account = service_account(key, tokens.url)
        project = {"project": "acme", "credentials": json.dumps(account)}
        providers = {
            "aws": {"api": "bedrock", "region": "us-east-1", "base_url": aws.url, "aws": KEYS},
            "google": {"api": "vertex", "region": "europe-west1", "base_url": google.url, "google": project},
        }
        with served(
            tmp_path, providers, {name: {"provider": name, "price": PRICE} for name in providers}
        ) as team:
            for name in providers:
                converse(team, name)
        for asked in aws.asked + google.asked:
            body = asked.body
            assert body.pop("anthropic_version").startswith(("bedrock-", "vertex-"))
            check(body | {"model": "in the path"})
