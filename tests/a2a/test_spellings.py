"""What the specification lets a client or an agent send, though the official SDK does not."""

from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.a2a.plain import plain_agent
from tests.a2a.team import Team, message, rpc
from tests.support.gateway import bearer
from tests.support.loopback import serving

TASK = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}


@pytest.fixture(scope="module")
def answers():
    """What the agent says next: a status, and the members of its JSON-RPC response."""
    return []


@pytest.fixture(scope="module")
def ann(shared_gateway, answers):
    @web.middleware
    async def scripted(request, handler):
        if request.method != "POST" or not answers:
            return await handler(request)
        status, members = answers.pop()
        return web.json_response({"jsonrpc": "2.0", "id": 1, **members}, status=status)

    app = plain_agent()
    app.middlewares.append(scripted)
    with serving(app) as url:
        yield Team(shared_gateway, SimpleNamespace(settings={"url": url, "unsigned": True})).ann


def test_the_version_may_be_in_the_query(ann):
    def answer(version):
        url = f"{ann.path}?A2A-Version={version}"
        return ann.gateway.http.post(url, json=rpc("ListTasks"), headers=bearer(ann.key)).json()

    assert "result" in answer("1.0")
    assert answer("0.3")["error"]["code"] == -32009


def test_null_is_an_absent_member_except_in_data(ann, answers):
    part = {"data": {"due": None}, "text": None, "metadata": {"seen": None}}
    sent = message("", taskId=None, parts=[part])
    task = ann.result("SendMessage", message=sent, configuration=None)["task"]
    assert task["artifacts"][0]["parts"] == [{"data": {"due": None}, "metadata": {"seen": None}}]

    answers.append((200, {"result": {"task": TASK | {"artifacts": None, "history": None}}}))
    assert ann.task("hello")["status"] == TASK["status"]


@pytest.mark.parametrize(("theirs", "ours"), [(-32004, -32004), (409, -31000)])
def test_the_protocols_error_counts_whatever_its_http_status(ann, answers, theirs, ours):
    task = ann.task("hello")
    answers.append((409, {"error": {"code": theirs, "message": "too late"}}))
    assert ann.send("more", taskId=task["id"])["error"]["code"] == ours
