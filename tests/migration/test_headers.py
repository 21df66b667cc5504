"""The headers in which LiteLLM's clients send their key."""

import pytest

from tests.support.gateway import bearer
from tests.support.provider import Turn
from tests.support.team import Team, request


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


def chat(gateway, model, headers):
    return gateway.http.post("/v1/chat/completions", json=request("chat", f"openai/{model}"), headers=headers)


@pytest.mark.parametrize(
    "headers",
    [
        {"api-key": "KEY"},
        {"x-litellm-api-key": "KEY"},
        {"x-litellm-api-key": "Bearer KEY", "authorization": "Bearer anything"},
    ],
)
def test_the_key_is_read_and_not_passed_on(shared_gateway, upstream, headers):
    team, model = Team(shared_gateway), upstream.script(Turn())
    reply = chat(
        shared_gateway, model, {name: text.replace("KEY", team.key) for name, text in headers.items()}
    )
    assert (reply.status_code, team.usage().calls) == (200, 1)
    assert team.key not in str(dict(upstream.seen(model)[0].headers))


def test_a_key_beside_a_run_token_does_not_replace_it(shared_gateway, upstream):
    team, other = Team(shared_gateway), Team(shared_gateway)
    key = shared_gateway.cli("key", "create", team.name, "--scope", "runs", "--scope", "gateway")["key"]
    token = shared_gateway.http.post("/runs", json={"input": "Hi"}, headers=bearer(key)).json()["token"]
    chat(shared_gateway, upstream.script(Turn()), bearer(token) | {"x-litellm-api-key": other.key})
    assert (team.usage().calls, other.usage().calls) == (1, 0)
