"""A client whose requests land on different workers."""

import pytest
from aiohttp import web

from tests.hub.tools import ask_once, count, wait
from tests.support.mcp_server import Server
from tests.support.mcp_team import McpTeam, said
from tests.support.waiting import eventually
from tests.support.workers import client_for_each_worker

DECLINE = {"action": "decline"}


@pytest.fixture(scope="module")
def workers(shared_gateway):
    with client_for_each_worker(shared_gateway, 2) as clients:
        yield shared_gateway, clients


@pytest.fixture
def split(workers, host):
    """Gives one client of `server` twice, once on each worker."""
    gateway, clients = workers

    def make(server, era):
        team = McpTeam(gateway, {"app": {"url": host.add(server)}})
        here, there = (team.wire("/mcp/app", era, capabilities={"elicitation": {}}, http=c) for c in clients)
        there.headers = here.headers
        return here, there

    return make


def test_a_stateful_server_sees_one_session(split):
    here, there = split(Server(count), "session")
    assert [said(wire.call("count")) for wire in (here, there, here, there)] == [1, 2, 3, 4]


def test_an_answer_finds_its_question(split):
    here, there = split(Server(ask_once), "session")
    with here.stream("tools/call", {"name": "ask_once"}) as messages:
        assert there.send(id=next(messages)["id"], result=DECLINE).status_code == 202
        assert [said(message["result"]) for message in messages] == [DECLINE]


def test_a_repeated_request_finds_its_parked_call(split):
    server = Server(ask_once)
    here, there = split(server, "stateless")
    asked = here.call("ask_once")
    repeat = {
        "requestState": asked["requestState"],
        "inputResponses": dict.fromkeys(asked["inputRequests"], DECLINE),
    }
    assert said(there.result("tools/call", {"name": "ask_once", **repeat})) == DECLINE
    assert len(server.calls()) == 1


def test_a_cancellation_finds_its_call(split):
    server = Server(wait)
    here, there = split(server, "session")
    with here.stream("tools/call", {"name": "wait", "_meta": {"progressToken": 1}}) as messages:
        next(messages)
        there.send(method="notifications/cancelled", params={"requestId": here.last_id})
        assert list(messages) == []
    eventually(lambda: server.cancelled == ["wait"])


def test_a_session_ends_everywhere(split):
    here, there = split(Server(count), "session")
    assert there.result("ping") == {}
    assert here.http.delete(here.path, headers=here.headers).status_code == 200
    eventually(lambda: there.post("ping").status_code == 404)


def test_notices_reach_a_listener_whose_worker_does_not_hold_the_stream(split):
    server, streaming = Server(count, resources={"a://b": {"text": "x"}}), set()

    async def one_stream_for_a_session(request, message):
        if request.method != "GET":
            return None
        taken = request.headers["mcp-session-id"] in streaming
        streaming.add(request.headers["mcp-session-id"])
        return web.Response(status=409) if taken else None

    here, there = split(server, "session")
    server.intercept = one_stream_for_a_session
    there.call("count")
    [session] = [headers["mcp-session-id"] for headers, body in server.posts if b"tools/call" in body]
    eventually(lambda: session in streaming)
    with here.listen("a://b") as notices:
        server.announce("resources/updated", uri="a://b")
        assert next(notices)["params"] == {"uri": "a://b"}
        for data in ("first", "second"):
            server.announce("message", level="info", data=data)
            assert next(notices)["params"]["data"] == data
