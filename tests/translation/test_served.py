"""The official `openai` client, on a Messages route of a served gateway."""

import json
import threading

import pytest
from pydantic import BaseModel

from tests.scan.samples import GITHUB_TOKEN
from tests.support.admin import Api
from tests.support.provider import PROVIDER_KEY, Call, Fault, Turn
from tests.support.team import Team
from tests.support.waiting import eventually
from tests.translation.sdk_types import check

HI = [{"role": "user", "content": "Hi"}]
TOOLS = [{"type": "function", "function": {"name": "refund", "strict": True}}]
both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(autouse=True)
def _every_request_fits_the_sdk(upstream):
    before = len(upstream.requests)
    yield
    for seen in upstream.requests[before:]:
        check(seen.body, seen.headers["anthropic-version"])


@pytest.fixture
def team(shared_gateway):
    return Team(shared_gateway)


def ask(team, model, stream, messages=HI, **more):
    chat = team.openai().with_options(max_retries=0).chat.completions
    if not stream:
        return chat.create(model=f"anthropic/{model}", messages=messages, **more)
    with chat.stream(model=f"anthropic/{model}", messages=messages, **more) as events:
        return events.get_final_completion()


@both_ways
def test_it_is_metered_like_a_native_call(team, upstream, stream):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 40}
    model = upstream.script(Turn(usage=usage | {"output_tokens": 5}))
    headers = {"anthropic-version": "2026-10-21"}
    reply = ask(team, model, stream, temperature=0, n=1, extra_headers=headers)
    assert reply.choices[0].message.content == "Hello, 世界"
    assert (reply.usage and reply.usage.prompt_tokens) == (None if stream else 250)
    assert upstream.seen(model)[0].body["temperature"] == 0
    team.post("messages", model, stream=stream)
    translated, native = team.rows()
    assert {name for name in native if native[name] != translated[name]} <= {"id", "time", "latency_ms"}
    assert (translated["cost"], translated["estimated"]) == ("0.00027", False)


def test_text_arrives_before_the_end_and_usage_comes_last_if_asked(team, upstream):
    gate = threading.Event()
    model = f"anthropic/{upstream.script(Fault(Turn('Hello'), after=4, gate=gate))}"
    options = {"include_usage": True}
    chunks = team.openai().chat.completions.create(
        model=model, messages=HI, stream=True, stream_options=options
    )
    assert [next(chunks).choices[0].delta.content for _ in range(2)] == ["", "He"]
    gate.set()
    *_, last = chunks
    assert (last.choices, last.usage.total_tokens) == ([], 15)
    assert chunks.response.headers["x-tallygate-call"] == team.rows()[0]["id"]


def test_a_client_that_leaves_closes_the_providers_stream(team, upstream):
    model = upstream.script(Fault(after=4, gate=threading.Event()))
    with team.openai().chat.completions.create(
        model=f"anthropic/{model}", messages=HI, stream=True
    ) as chunks:
        next(chunks)
    eventually(lambda: upstream.seen(model)[0].dropped and team.rows())
    assert team.rows()[0]["status"] == "interrupted"


def test_structured_output(team, upstream):
    class Total(BaseModel):
        total: int

    model = upstream.script(Turn('{"total": 3}'))
    reply = team.openai().chat.completions.parse(
        model=f"anthropic/{model}", messages=HI, response_format=Total
    )
    assert reply.choices[0].message.parsed == Total(total=3)
    assert upstream.seen(model)[0].body["output_config"]["format"]["schema"]["required"] == ["total"]
    assert ask(team, model, False, [*HI, reply.choices[0].message.to_dict(warnings=False), *HI]).choices


@both_ways
def test_a_tool_loop_is_one_run_and_gets_its_thinking_back(shared_gateway, upstream, stream):
    team, stranger = (Team(shared_gateway, {"users": ["ann"]}) for _ in range(2))
    calls = [Call("refund", {"amount": 1}), Call("refund", {"amount": 2})]
    model = upstream.script(Turn("On it.", calls, sealed="signed"), Turn("Done."))
    said = ask(team, model, stream, tools=TOOLS).choices[0].message
    results = [{"role": "tool", "tool_call_id": call.id, "content": "ok"} for call in said.tool_calls]

    def sent_back(who):
        assert ask(who, model, stream, [*HI, said, *results], tools=TOOLS).choices[0].finish_reason == "stop"
        return [
            block.get("signature", block["type"])
            for block in upstream.seen(model)[-1].body["messages"][1]["content"]
        ]

    assert sent_back(team) == ["signed", "text", "tool_use", "tool_use"]
    [run] = {event["run"] for event in shared_gateway.events(team.name, "model.call")}
    assert run
    assert "signed" not in sent_back(stranger)
    admin = Api(shared_gateway, shared_gateway.key(team.name, "admin"))
    assert admin.ok("POST", "/erasures", {"user": "ann"})["erased"]["thinking"] == 1
    assert "signed" not in sent_back(team)


@both_ways
def test_a_call_that_breaks_its_contract_becomes_text(shared_gateway, upstream, stream):
    contract = {"effect": "write", "amount": {"argument": "amount", "max": 100}}
    team = Team(shared_gateway, local_tools={"refund": contract})
    model = upstream.script(Turn("On it.", [Call("refund", {"amount": 101})]))
    choice = ask(team, model, stream, tools=TOOLS).choices[0]
    assert (choice.message.tool_calls, choice.finish_reason) == (None, "stop")
    assert choice.message.content.startswith("On it.\n\nrefund: ")


@both_ways
def test_a_secret_is_masked(team, upstream, stream):
    text = ask(team, upstream.script(Turn(f"It is {GITHUB_TOKEN}.")), stream).choices[0].message.content
    assert text.startswith("It is ")
    assert GITHUB_TOKEN not in text


@both_ways
def test_a_blocked_reply_is_an_error(shared_gateway, upstream, stream):
    import openai

    team = Team(shared_gateway, guard={"replies": {"secrets": "block"}})
    with pytest.raises(openai.APIError) as error:
        ask(team, upstream.script(Turn(f"It is {GITHUB_TOKEN}.")), stream)
    assert error.value.code == "reply_blocked"


@both_ways
def test_refusals_are_in_openais_shape(shared_gateway, team, upstream, stream):
    def refused(who, model, **more):
        reply = who.post("chat", f"anthropic/{model}", stream=stream, **more)
        assert reply.json().keys() == {"error"}
        assert PROVIDER_KEY not in reply.text
        return reply.status_code, reply.json()["error"]

    model = upstream.script(Fault(status=429))
    status, error = refused(team, model, seed=7)
    assert (status, error["code"], error["message"][:6]) == (400, "unsupported_parameter", "'seed'")
    status, error = refused(Team(shared_gateway, monthly_budget=0), model)
    assert (status, error["type"], upstream.seen(model)) == (429, "insufficient_quota", [])
    status, error = refused(team, model)
    assert (status, error["message"][:8]) == (429, "scripted")


def test_a_broken_stream_ends_with_an_error_and_no_call(team, upstream):
    model = upstream.script(Fault(Turn("On it.", [Call("refund", {})]), after=-1))
    text = team.post("chat", f"anthropic/{model}", stream=True).text
    assert json.loads(text.rpartition("data: ")[2])["error"]["type"] == "server_error"
    assert "refund" not in text
    assert "[DONE]" not in text
