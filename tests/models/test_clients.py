"""The official SDKs against a served gateway."""

import anthropic
import openai
import pytest

from tests.support.provider import PROVIDER_KEY, Call, Fault, Turn
from tests.support.team import Team

HI = [{"role": "user", "content": "Hi"}]


def test_chat(team, upstream):
    model = upstream.script(Turn())
    reply = team.openai().chat.completions.create(
        model=f"openai/{model}", messages=HI, extra_headers={"X-Tallygate-Feature": "search"}
    )
    assert reply.choices[0].message.content == "Hello, 世界"
    [seen] = upstream.seen(model)
    assert seen.headers["authorization"] == f"Bearer {PROVIDER_KEY}"
    assert team.key not in str(seen.headers)
    [row] = team.rows()
    wanted = {
        "feature": "search",
        "route": f"openai/{model}",
        "provider": "openai",
        "model": model,
        "status": "ok",
    }
    assert (
        row | wanted | {"input_tokens": 10, "output_tokens": 5, "cost": "0.00002", "estimated": False} == row
    )
    [event] = team.gateway.events(team.name, "model.call")
    assert (event["outcome"], event["detail"]["call"]) == ("ok", row["id"])


@pytest.mark.parametrize("asked", [False, True])
def test_chat_stream_is_metered_and_shows_usage_only_if_asked(team, asked):
    options = {"stream_options": {"include_usage": True}} if asked else {}
    chunks = list(
        team.openai().chat.completions.create(model="openai/any", messages=HI, stream=True, **options)
    )
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices) == "Hello, 世界"
    assert any(chunk.usage for chunk in chunks) == asked
    assert team.usage().month == "0.00002"


def test_responses(team, upstream):
    model = "openai/" + upstream.script(Turn(calls=[Call("look", {"at": "x"})]))
    client = team.openai()
    first = client.responses.create(model=model, input="Hi")
    with client.responses.stream(model=model, input="More", previous_response_id=first.id) as stream:
        second = stream.get_final_response()
    assert (second.output_text, second.output[1].arguments) == ("Hello, 世界", '{"at": "x"}')
    assert client.responses.retrieve(first.id).id == first.id
    assert client.responses.input_tokens.count(model=model, input="Hi").input_tokens == 10
    assert (team.usage().month, team.usage().calls) == ("0.00004", 2)


def test_messages(team, upstream):
    name = upstream.script(Turn(calls=[Call("look", {"at": "x"})], sealed="signed"))
    ask = {"model": f"anthropic/{name}", "messages": HI}
    client = team.anthropic()
    whole = client.messages.create(max_tokens=100, extra_headers={"anthropic-beta": "new-thing"}, **ask)
    with client.messages.stream(max_tokens=100, **ask) as stream:
        streamed = stream.get_final_message()
    for reply in (whole, streamed):
        assert (reply.content[0].signature, reply.content[1].text) == ("signed", "Hello, 世界")
        assert reply.content[2].input == {"at": "x"}
    assert client.messages.count_tokens(**ask).input_tokens == 10
    headers = upstream.seen(name)[0].headers
    assert (headers["x-api-key"], headers["anthropic-beta"]) == (PROVIDER_KEY, "new-thing")
    assert headers["anthropic-version"] == client.default_headers["anthropic-version"]
    assert (team.usage().month, team.usage().calls) == ("0.00004", 2)


def test_embeddings(team):
    assert team.openai().embeddings.create(model="openai/any", input="Hi").data[0].embedding == [0.5, 0.25]
    assert team.usage().month == "0.00001"


def test_a_tenant_sees_and_uses_only_its_models(gateway):
    team = Team(gateway, models=["openai-spare", "anthropic-bundled/claude-haiku-*"])
    names = [model.id for model in team.openai().models.list()]
    assert names == [model.id for model in team.anthropic().models.list()]
    assert {"openai-spare", "anthropic-bundled/claude-haiku-4-5"} <= set(names)
    assert all(name.startswith(("openai-spare", "anthropic-bundled/claude-haiku")) for name in names)
    assert team.openai().models.retrieve("openai-spare").id == "openai-spare"
    with pytest.raises(openai.NotFoundError, match="did you mean 'openai-spare'"):
        team.openai().chat.completions.create(model="openai-down", messages=HI)


def test_the_sdks_do_not_retry_a_spent_budget(gateway):
    team = Team(gateway, monthly_budget=0)
    with pytest.raises(openai.RateLimitError) as refused:
        team.openai().chat.completions.create(model="openai/any", messages=HI)
    assert (refused.value.code, refused.value.type) == ("budget_exceeded", "insufficient_quota")
    with pytest.raises(anthropic.RateLimitError) as refused:
        team.anthropic().messages.create(model="anthropic/any", messages=HI, max_tokens=10)
    assert refused.value.body["error"]["code"] == "budget_exceeded"
    assert [event["reasons"] for event in gateway.events(team.name, "model.call")] == [
        ["budget_exceeded"]
    ] * 2


def test_the_sdks_raise_on_a_broken_stream(team, upstream):
    model = upstream.script(Fault(after=3))
    with pytest.raises(openai.APIError, match="broke"):
        list(team.openai().chat.completions.create(model=f"openai/{model}", messages=HI, stream=True))
    with pytest.raises(openai.APIError, match="broke"):
        list(team.openai().responses.create(model=f"openai/{model}", input="Hi", stream=True))
    with pytest.raises(anthropic.APIError, match="broke"):
        list(
            team.anthropic().messages.create(
                model=f"anthropic/{model}", messages=HI, max_tokens=9, stream=True
            )
        )
    assert [(row["status"], row["estimated"]) for row in team.rows()] == [("failed", True)] * 3
