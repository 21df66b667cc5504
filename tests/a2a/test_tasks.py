"""Whose a task is, its push notifications in both directions, and its end."""

import asyncio
import base64
import json

import jwt
import pytest
from sqlalchemy import func, select, update

from tallygate.alerts import webhook
from tallygate.delegation import retention, tables
from tallygate.upstreams.credentials.signer import digest
from tests.a2a.team import VERSION, Wire, gateway_key, message, reason, rpc
from tests.support.gateway import bearer
from tests.support.waiting import eventually
from tests.support.workers import client_for_each_worker

SIGNING_KEY = "whsec_" + base64.b64encode(b"k" * 32).decode()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_kind(request):
    return request.param


def states(receiver):
    return {json.loads(body)["statusUpdate"]["status"]["state"] for _, body in receiver.seen}


def rows(team):
    with team.gateway.installation.database.connect() as connection:
        kept = (tables.tasks, tables.listeners, tables.notices, tables.receipts)
        return [connection.scalar(select(func.count()).where(table.c.tenant == team.name)) for table in kept]


def test_another_users_task_and_context_look_like_missing_ones(team, receiver):
    acme = team()
    task = acme.ann.task("ask")
    bo = Wire(acme.gateway, acme.gateway.key(acme.name, "mcp", users=["bo"]))

    def tries(task_id, context_id):
        return [
            *(bo.answer(method, id=task_id) for method in ("GetTask", "CancelTask", "SubscribeToTask")),
            bo.answer("CreateTaskPushNotificationConfig", taskId=task_id, url=receiver.url),
            bo.answer("ListTaskPushNotificationConfigs", taskId=task_id),
            *(
                bo.answer(f"{verb}TaskPushNotificationConfig", taskId=task_id, id="1")
                for verb in ("Get", "Delete")
            ),
            bo.send("echo", taskId=task_id),
            bo.send("echo", referenceTaskIds=[task_id]),
            bo.send("echo", contextId=context_id),
        ]

    foreign = tries(task["id"], task["contextId"])
    assert foreign == tries("task_0", "ctx_0")
    assert [answer["error"]["code"] for answer in foreign] == [-32001] * 9 + [-32602]
    assert (
        bo.result("ListTasks")["tasks"] == bo.result("ListTasks", contextId=task["contextId"])["tasks"] == []
    )

    [theirs] = acme.agent.heard
    bo.task("echo", task_id=theirs.task_id, context_id=theirs.context_id)
    assert acme.agent.heard[1].context_id != theirs.context_id
    acme.ann.task("echo", referenceTaskIds=[task["id"]])
    assert acme.agent.heard[2].reference_task_ids == [theirs.task_id]


def test_bad_requests_get_the_protocols_errors(team):
    acme = team()

    def code(body, headers=VERSION):
        content = body if isinstance(body, bytes) else json.dumps(body)
        return acme.gateway.http.post(
            "/a2a/auditor", content=content, headers=bearer(acme.key) | headers
        ).json()["error"]["code"]

    assert code(b"{") == code([rpc("ListTasks")]) == -32700
    assert code({"method": "ListTasks"}) == -32600
    assert code(rpc("message/send")) == -32601
    assert code(rpc("ListTasks"), {}) == -32009
    assert code(rpc("GetExtendedAgentCard")) == -32007
    for wrong in (
        rpc("GetTask", id="a\0"),
        rpc("ListTasks", pageToken="x"),
        rpc("ListTasks") | {"params": []},
        rpc("SendMessage", message=message("x", parts=[])),
        rpc("SendMessage", message=message("x", parts=[{"text": "a", "url": "b"}])),
    ):
        assert code(wrong) == -32602
    assert Wire(acme.gateway, acme.key, "nobody").post("ListTasks").status_code == 404


def test_notices_are_signed_and_a_replayed_callback_is_refused(team, receiver):
    acme = team()
    config = {
        "url": f"{receiver.url}/hook",
        "token": "mine",
        "authentication": {"scheme": "Bearer", "credentials": "c"},
    }
    task = acme.ann.task("wait secret", {"returnImmediately": True, "taskPushNotificationConfig": config})
    acme.agent.go.set()
    eventually(lambda: "TASK_STATE_COMPLETED" in states(receiver))
    for headers, body in receiver.seen:
        claims = jwt.decode(headers["tallygate-signature"], gateway_key(acme.gateway), audience=config["url"])
        assert (claims["jti"], str(claims["iat"])) == (headers["webhook-id"], headers["webhook-timestamp"])
        assert (claims["body"], claims["task"]) == (digest(body), task["id"])
        assert (headers["x-a2a-notification-token"], headers["authorization"]) == ("mine", "Bearer c")
        assert b"secret" not in body

    eventually(lambda: len(acme.agent.callbacks) == 4)
    assert {status for *_, status in acme.agent.callbacks} == {200}
    path, token, event, _ = acme.agent.callbacks[-1]
    with client_for_each_worker(acme.gateway, 2) as workers:
        for http in workers:
            assert (
                reason(http.post(path, json=event | {"pad": 1}, headers=token).json()) == "callback_replayed"
            )
    http = acme.gateway.http
    other = acme.ann.task("echo")
    for url, headers in [
        (path, {}),
        (path, dict.fromkeys(token, "mine")),
        (f"/a2a/callbacks/{other['id']}", token),
    ]:
        assert http.post(url, json=event, headers=headers).status_code == 401
    event["statusUpdate"]["status"] = {"state": "TASK_STATE_FAILED"}
    assert http.post(path, json=event, headers=token).is_success
    assert acme.ann.result("ListTasks", status="TASK_STATE_COMPLETED")["totalSize"] == 2
    event["statusUpdate"]["taskId"] = "another"
    assert http.post(path, json=event, headers=token).status_code == 400


@pytest.mark.long
def test_an_agent_with_a_secret_must_sign_its_callbacks(team, receiver):
    acme = team(callback_secret=SIGNING_KEY)
    acme.ann.task("ask", {"taskPushNotificationConfig": {"url": receiver.url}})
    path, token, event, status = eventually(lambda: acme.agent.callbacks)[0]
    body = json.dumps(event).encode()
    fresh = webhook.signed(SIGNING_KEY, "1", body)
    stale = fresh | {
        "webhook-timestamp": "1",
        "webhook-signature": webhook.signature(SIGNING_KEY, "1", "1", body),
    }
    tries = [stale, fresh, fresh, fresh | {"webhook-id": "2"}, webhook.signed(SIGNING_KEY, "2", body)]
    answers = [acme.gateway.http.post(path, content=body, headers=token | one).status_code for one in tries]
    assert [status, *answers] == [401, 401, 200, 409, 401, 200]


@pytest.mark.long
def test_push_configs_keep_to_the_egress_rules(team, receiver):
    acme = team()
    task = acme.ann.task("wait", {"returnImmediately": True})
    create, named = "CreateTaskPushNotificationConfig", {"taskId": task["id"], "id": "a"}
    assert reason(acme.in_run().answer(create, url=receiver.url, **named)) == "push_not_allowed"
    assert reason(acme.ann.answer(create, url="file:///hook", **named)) == "invalid_url"
    made = acme.ann.result(create, url=receiver.url, token="t", **named)
    assert made == acme.ann.result("GetTaskPushNotificationConfig", **named) == named | {"url": receiver.url}
    acme.ann.result(create, url=receiver.url, taskId=task["id"], id="b")
    acme.ann.result("DeleteTaskPushNotificationConfig", taskId=task["id"], id="b")
    assert acme.ann.result("ListTaskPushNotificationConfigs", taskId=task["id"]) == {"configs": [made]}
    acme.agent.go.set()
    eventually(lambda: "TASK_STATE_COMPLETED" in states(receiver))
    assert {headers["x-a2a-notification-token"] for headers, _ in receiver.seen} == {"t"}


@pytest.mark.long
def test_erasure_and_retention(team, receiver):
    acme, push = team(), {"taskPushNotificationConfig": {"url": receiver.url}}
    task = acme.ann.task("echo", push)
    eventually(lambda: all(rows(acme)))
    assert acme.admin.ok("POST", "/erasures", {"user": "ann"})["erased"]["tasks"] == 1
    assert (rows(acme), reason(acme.ann.answer("GetTask", id=task["id"]))) == ([0] * 4, "task_not_found")

    old, new = acme.ann.task("echo", push), acme.ann.task("echo")
    database = acme.gateway.installation.database
    with database.transaction(acme.name) as tx:
        tx.connection.execute(update(tables.tasks).filter_by(id=old["id"]).values(kept_until=0))
    asyncio.run(retention.sweep(database))
    assert (rows(acme), acme.ann.result("GetTask", id=new["id"])["id"]) == ([1, 0, 0, 0], new["id"])
