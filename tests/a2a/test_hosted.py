"""Hosted agents, offered over A2A."""

import json

import pytest
from a2a import types

from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import tenants
from tallygate.store import let_workers_catch_up
from tests.a2a.sdk import sent
from tests.a2a.team import LOOPBACK, Wire, message, reason
from tests.runtime.shop import DONE, REVIEWED, Shop, declare, refund
from tests.support.provider import Turn
from tests.support.waiting import eventually

pytestmark = pytest.mark.long
OFFERED = {"a2a": {"offer": {"support": "Handles refunds."}}}


@pytest.fixture
def offered(shared_gateway, host, upstream):
    def new(*turns, tenant=OFFERED, **options):
        shop = Shop(shared_gateway, host, upstream, turns, tenant=tenant, **options)
        return shop, Wire(shared_gateway, shop.key.key, "support")

    return new


def state(wire, task):
    return wire.result("GetTask", id=task["id"])["status"]["state"].removeprefix("TASK_STATE_")


@pytest.mark.anyio
async def test_the_official_client_holds_a_conversation(offered):
    shop, wire = offered(Turn("Which order?"), DONE)
    async with wire.official(streaming=False) as client:
        [first] = await sent(client, "I want a refund.")
        assert first.task.artifacts[0].parts[0].text == "Which order?"
    async with wire.official() as client:
        events = await sent(client, "Order 7.", context_id=first.task.context_id)
        assert "Refunded." in str(events)
        assert "I want a refund." in json.dumps(shop.requests[-1])
        assert await client.get_task(types.GetTaskRequest(id=first.task.id)) == first.task
        listed = await client.list_tasks(types.ListTasksRequest(context_id=first.task.context_id))
        assert [task.status.state for task in listed.tasks] == [types.TaskState.TASK_STATE_COMPLETED] * 2


def test_a_wait_for_approval_is_a_state_and_its_end_is_pushed(offered, receiver):
    shop, wire = offered(refund(), DONE, contract=REVIEWED, tenant=OFFERED | LOOPBACK)
    said = message("Refund order 7.")
    task = wire.task("", {"taskPushNotificationConfig": {"url": receiver.url}}, **said)
    assert (task["status"]["state"], shop.ledger) == ("TASK_STATE_AUTH_REQUIRED", [])
    assert wire.task("", **said)["id"] == task["id"]
    approval = task["status"]["message"]["metadata"]["tallygate/outcome"]["approval_id"]
    shop.gateway.http.post(f"/approvals/{approval}/approve", headers=shop.reviewer()).raise_for_status()
    eventually(lambda: any(b"TASK_STATE_COMPLETED" in body for _, body in receiver.seen))
    assert (state(wire, task), len(shop.ledger)) == ("COMPLETED", 1)
    assert wire.answer("CancelTask", id=task["id"])["error"]["code"] == -32002


def test_the_description_on_its_card_is_part_of_the_approved_version(offered):
    shop, wire = offered(DONE)
    gateway, tenant = shop.gateway, shop.team.name

    def card_after(description, **settings):
        with gateway.installation.database.transaction(tenant) as tx:
            wanted = TenantSettings(a2a={"offer": {"support": description}}, **settings)
            tenants.save(tx, gateway.installation.vault, COMMAND_LINE, wanted)
        declare(gateway, tenant, support=shop.settings)
        let_workers_catch_up()
        card = wire.card().json()
        return card["version"], card["description"]

    assert card_after("Handles returns.") == ("2", "Handles returns.")
    assert card_after("Not reviewed.", registry={"review_agents": True}) == ("2", "Handles returns.")


def test_its_input_vouches_for_nothing(offered):
    shop, wire = offered(refund(), refund(), DONE, contract={"targets": ["order_id"]})
    task = wire.task("Please refund order 7.")
    assert (state(wire, task), shop.ledger) == ("AUTH_REQUIRED", [])
    assert wire.result("CancelTask", id=task["id"])["status"]["state"] == "TASK_STATE_CANCELED"
    shop.reaches(shop.start("Please refund order 7."), "completed")
    assert len(shop.ledger) == 1


def test_its_input_is_untrusted(offered):
    shop, wire = offered(refund(), DONE, contract={"effect": "write"})
    assert (state(wire, wire.task("Refund me.")), shop.ledger) == ("AUTH_REQUIRED", [])


def test_what_is_refused(offered, receiver):
    shop, wire = offered(DONE)
    gateway, tenant = shop.gateway, shop.team.name
    declare(gateway, tenant, support=shop.settings, hidden=shop.settings)
    assert Wire(gateway, wire.key, "hidden").card().status_code == 404
    assert Wire(gateway, gateway.key(tenant, "mcp"), "support").card().status_code == 403
    assert (
        reason(Wire(gateway, wire.key, "support", **{"tallygate-depth": "5"}).send("Hi"))
        == "delegation_too_deep"
    )
    assert wire.send("", parts=[{"url": receiver.url}])["error"]["code"] == -32005
    pushed = wire.answer(
        "SendMessage",
        message=message("Hi"),
        configuration={"taskPushNotificationConfig": {"url": receiver.url}},
    )
    assert ("error" in pushed, shop.requests, receiver.seen) == (True, [], [])

    task = wire.task("Hi")
    other = Wire(
        gateway, gateway.key(tenant, "gateway", "mcp", "runs", users=["bo"], agents=["support"]), "support"
    )
    assert reason(other.answer("GetTask", id=task["id"])) == "task_not_found"
    assert reason(other.send("Hi", contextId=task["contextId"])) == "context_not_found"
