"""JSON-RPC batches, which a peer of revision 2025-03-26 may send."""

import json
import sys

import pytest
from aiohttp import web

from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import keys
from tallygate.store import let_workers_catch_up
from tests.hub import batching_server
from tests.hub.tools import ask_once, count
from tests.support.gateway import bearer
from tests.support.loopback import handling
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam, said

BOTH = "application/json, text/event-stream"
NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def session(team, revision="2025-03-26", accept="application/json"):
    greeting = request(0, "initialize", protocolVersion=revision, capabilities={"elicitation": {}})
    began = team.gateway.http.post("/mcp/app", json=greeting, headers=bearer(team.key))
    return bearer(team.key) | {"mcp-session-id": began.headers["mcp-session-id"], "accept": accept}


def events(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


@pytest.mark.parametrize("accept", ["application/json", BOTH])
def test_each_message_goes_through_the_gate_in_order(gateway, serve, accept):
    team = serve(Server(count, stateless=False))
    calls = [request(n, "tools/call", name=name) for n, name in enumerate(["count", "unknown", "count"])]
    headers = session(team, accept=accept)
    response = gateway.http.post("/mcp/app", json=[NOTICE, *calls, request(3, "nothing")], headers=headers)
    answers = list(events(response)) if accept == BOTH else response.json()
    assert [answer["id"] for answer in answers] == [0, 1, 2, 3]
    assert (said(answers[0]["result"]), said(answers[2]["result"])) == (1, 2)
    alone = team.wire("/mcp/app", "session").messages("tools/call", {"name": "unknown"})[-1]
    assert answers[1].get("error") == alone.get("error")
    assert answers[3]["error"]["code"] == -32601
    quiet = gateway.http.post("/mcp/app", json=[NOTICE, NOTICE], headers=headers)
    assert (quiet.status_code, quiet.content) == (202, b"")


def test_a_bad_batch_has_no_effect(gateway, serve):
    team = serve(Server(count, stateless=False))
    call, headers = request(1, "tools/call", name="count"), session(team)
    for batch, sent, cause in (
        ([call], session(team, "2025-06-18"), "only in a session of revision 2025-03-26"),
        ([call], headers | {"mcp-protocol-version": "2026-07-28"}, "a later revision"),
        ([], headers, "empty"),
        ([call, 7], headers, "must be an object"),
        ([call, [call]], headers, "unnested"),
        ([call, call | {"Method": "ping"}], headers, "only by case"),
        ([call, request(2, "initialize")], headers, "'initialize'"),
    ):
        response = gateway.http.post("/mcp/app", json=batch, headers=sent)
        assert (response.status_code, cause in response.json()["error"]["message"]) == (400, True), cause
    assert said(gateway.http.post("/mcp/app", json=call, headers=headers).json()["result"]) == 1


def test_a_question_is_answered_by_a_batch(gateway, serve):
    team = serve(Server(ask_once, stateless=False))
    headers, batch = session(team, accept=BOTH), [request(1, "tools/call", name="ask_once")]
    with gateway.http.stream("POST", "/mcp/app", json=batch, headers=headers) as response:
        messages = events(response)
        answer = {"jsonrpc": "2.0", "id": next(messages)["id"], "result": {"action": "decline"}}
        assert gateway.http.post("/mcp/app", json=[answer], headers=headers).status_code == 202
        assert said(next(messages)["result"]) == {"action": "decline"}


def test_a_key_that_is_revoked_meanwhile_makes_no_further_call(gateway, serve):
    async def revoke(call):
        made.append(call)
        with gateway.installation.database.transaction(team.name) as tx:
            keys.revoke(tx, COMMAND_LINE, key.id)
        let_workers_catch_up()
        return text("revoked")

    made = []
    team = serve(Server(revoke, stateless=False))
    key = gateway.new_key(team.name)
    team.key = key.key
    batch = [request(1, "ping"), *(request(n, "tools/call", name="revoke") for n in (2, 3, 4))]
    answers = gateway.http.post("/mcp/app", json=batch, headers=session(team)).json()
    assert ["revoked" in answer["error"]["message"] for answer in answers[2:]] == [True, True]
    assert len(made) == 1


def test_a_process_may_send_batches(gateway):
    team = McpTeam(gateway, {"app": {"command": sys.executable, "args": [batching_server.__file__]}})
    assert said(team.wire("/mcp/app").call("one")) == 1


def test_a_server_may_stream_batches(gateway):
    async def handle(request):
        if request.method != "POST":
            return web.Response(status=405)
        if "id" not in (asked := await request.json()):
            return web.Response(status=202)
        return web.Response(
            text=f"data: {batching_server.answer(asked)}\n\n", content_type="text/event-stream"
        )

    with handling(handle) as url:
        assert said(McpTeam(gateway, {"app": {"url": f"{url}/mcp"}}).wire("/mcp/app").call("one")) == 1
