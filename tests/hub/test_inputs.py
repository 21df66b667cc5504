"""Progress, questions and cancellation, for each pairing of eras."""

import mcp_types
import pytest

from tests.hub.tools import ask_once, question, wait
from tests.support.mcp_server import META, Error, Server, text
from tests.support.mcp_team import said
from tests.support.provider import Turn
from tests.support.waiting import eventually

SAMPLE = {"messages": [{"role": "user", "content": {"type": "text", "text": "Hi"}}], "maxTokens": 20}


async def interview(call):
    both = await call.ask(a=question("a"), b=question("b"))
    last = await call.ask(c=question("c"))
    call.progress(1, 1)
    return text([answer["content"]["value"] for answer in (both["a"], both["b"], last["c"])])


async def summarize(call):
    return text((await call.ask(reply=("sampling/createMessage", SAMPLE)))["reply"]["content"])


@pytest.mark.anyio
async def test_the_official_client_answers_questions_and_hears_progress(serve, era, stateless):
    async def answer(context, params):
        return mcp_types.ElicitResult(action="accept", content={"value": params.message.upper()})

    async def on_progress(done, total, message):
        heard.append(done)

    heard = []
    team = serve(Server(interview, stateless=stateless))
    async with team.client("/mcp/app", era, elicitation_callback=answer) as client:
        result = await client.call_tool("interview", {}, progress_callback=on_progress)
    assert result.content[0].text == '["A", "B", "C"]'
    assert heard == [1]


def test_a_client_is_not_asked_what_it_cannot_answer(serve, era, stateless):
    messages = (
        serve(Server(ask_once, stateless=stateless))
        .wire("/mcp/app", era)
        .messages("tools/call", {"name": "ask_once"})
    )
    assert [message["error"]["code"] for message in messages] == [-32021]


def test_request_state_is_good_only_for_its_credential_and_request(gateway, serve, stateless):
    team = serve(Server(ask_once, stateless=stateless))
    wire = team.wire("/mcp/app", capabilities={"elicitation": {}})
    asked = wire.call("ask_once", amount=1)
    repeat = {
        "name": "ask_once",
        "arguments": {"amount": 1},
        "requestState": asked["requestState"],
        "inputResponses": {key: {"action": "decline"} for key in asked["inputRequests"]},
    }
    for stranger, params in (
        (team.wire("/mcp/app", key=gateway.key(team.name)), repeat),
        (serve(Server(ask_once, stateless=stateless)).wire("/mcp/app"), repeat),
        (wire, repeat | {"arguments": {"amount": 1000}}),
        (wire, repeat | {"requestState": asked["requestState"] + "!"}),
    ):
        assert "requestState" in stranger.error("tools/call", params)["message"]
    assert said(wire.result("tools/call", repeat)) == {"action": "decline"}


def test_a_demand_to_open_a_url_becomes_a_question_for_a_stateless_client(serve):
    visit = {"mode": "url", "message": "Sign in", "url": "https://app.example/sign-in"}

    async def guarded(call):
        raise Error(-32042, "sign in first", {"elicitations": [visit | {"elicitationId": "1"}]})

    asked = serve(Server(guarded)).wire("/mcp/app", capabilities={"elicitation": {"url": {}}}).call("guarded")
    assert list(asked["inputRequests"].values()) == [{"method": "elicitation/create", "params": visit}]


def test_sampling_is_off_unless_granted(serve, era, stateless):
    async def insist(call):
        call.capabilities = {"sampling": {}}
        return await summarize(call)

    wire = serve(Server(summarize, insist, stateless=stateless)).wire(
        "/mcp/app", era, capabilities={"sampling": {}}
    )
    assert wire.error("tools/call", {"name": "summarize"})["code"] == -32021
    assert "does not let this server" in wire.error("tools/call", {"name": "insist"})["message"]


def test_granted_sampling_is_metered_on_its_route(gateway, serve, upstream, era, stateless):
    team = serve(
        Server(summarize, stateless=stateless), sampling=f"openai/{upstream.script(Turn(text='Short.'))}"
    )
    assert said(team.wire("/mcp/app", era).call("summarize")) == {"type": "text", "text": "Short."}
    assert gateway.http.get("/usage", headers={"x-api-key": team.key}).json()["calls"] == 1


def test_logs_follow_the_level_that_the_client_set(serve, era, stateless):
    async def chatter(call):
        call.log("quiet", "debug")
        call.log("loud", "error")
        raise Error(-32000, "the server's own error")

    wire = serve(Server(chatter, stateless=stateless)).wire("/mcp/app", era)
    if era == "session":
        wire.result("logging/setLevel", {"level": "warning"})
    *logs, answer = wire.messages("tools/call", {"name": "chatter", "_meta": {META + "logLevel": "warning"}})
    assert [log["params"]["data"] for log in logs] == ["loud"]
    assert answer["error"] == {"code": -32000, "message": "the server's own error"}


def test_cancellation_reaches_the_server_and_the_record(serve, era, stateless):
    server = Server(wait, stateless=stateless)
    team = serve(server)
    wire = team.wire("/mcp/app", era)
    with wire.stream("tools/call", {"name": "wait", "_meta": {"progressToken": "mine"}}) as messages:
        assert next(messages)["params"]["progressToken"] == "mine"
        if era == "session":
            wire.send(method="notifications/cancelled", params={"requestId": wire.last_id})
            assert list(messages) == []
    eventually(lambda: "wait" in server.cancelled)
    [event] = eventually(lambda: team.events("tool.call"))
    assert (event["outcome"], event["reasons"]) == ("outcome_unknown", ["cancelled"])


def test_a_client_that_takes_only_urls_is_sent_no_form(serve, era, stateless):
    only_urls = {"elicitation": {"url": {}}}
    wire = serve(Server(ask_once, stateless=stateless)).wire("/mcp/app", era, capabilities=only_urls)
    with wire.stream("tools/call", {"name": "ask_once"}) as messages:
        assert next(messages).get("error", {}).get("code") == -32021
