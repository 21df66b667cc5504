import json

import pytest

from tallygate.runtime import erase
from tests.runtime.shop import DONE, REVIEWED, STEPS, calls, declare, look, refund
from tests.support.gateway import bearer
from tests.support.provider import Call, Turn


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_an_agent_goes_through_its_steps_and_waits_for_a_reviewer(shop, api):
    looking = Turn("", look().calls + refund().calls, sealed="signed-thought")
    shop = shop(looking, refund(), DONE, api=api, steps=STEPS, contract=REVIEWED)
    run = shop.start()

    events = shop.events(run)
    kinds = ["message", "step", "turn", "tool_result", "tool_result", "step", "turn", "waiting"]
    assert [(event["id"], event["type"]) for event in events] == list(enumerate(kinds, 1))
    assert events[-1]["review_url"].endswith(events[-1]["approval_id"])
    assert not shop.ledger

    shop.decide(run)
    assert [event["type"] for event in shop.events(run, after=8)] == ["tool_result", "turn", "reply"]
    assert shop.stream(run, after=11).status_code == 204
    view = shop.view(run)
    assert (view["status"], view["step"], view["reply"]) == ("completed", "act", "Refunded.")
    assert calls(view) == [
        ("bank/get_order", "ok"),
        ("bank/refund", "denied", "tool_not_allowed"),
        ("bank/refund", "ok"),
    ]
    assert [entry["amount"] for entry in shop.ledger] == [19.99]
    shown = [[tool.get("function", tool)["name"] for tool in body["tools"]] for body in shop.requests]
    assert shown == [["bank__get_order"], ["bank__refund"], ["bank__refund"]]
    last = json.dumps(shop.requests[-1])
    assert "Refund what is due." in last
    assert ("signed-thought" in last) == (api == "anthropic")
    assert "signed-thought" not in json.dumps(events)
    assert {event["actor"]["agent"] for event in shop.team.events("tool.call")} == {"support@1"}


def test_the_model_is_told_of_its_own_mistakes(shop):
    wrong = [
        Call("no_such_tool", {}),
        Call("bank__refund", "{not json"),
        Call("bank__get_order", {"order_id": 9}),
    ]
    shop = shop(Turn("", wrong), DONE)
    assert calls(shop.reaches(shop.start(), "completed")) == [
        ("no_such_tool", "denied", "tool_not_pinned"),
        ("bank/refund", "denied", "invalid_arguments"),
        ("bank/get_order", "error"),
    ]


@pytest.mark.parametrize("public", [False, True])
def test_public_input_vouches_for_nothing(shop, public):
    pay = Turn("", [Call("bank__refund", {"order_id": "7", "amount": 5, "customer": "kim@example.com"})])
    shop = shop(pay, DONE, contract={"effect": "write", "targets": ["customer"]}, public_input=public)
    last = shop.events(shop.start("Pay kim@example.com."))[-1]
    assert (last["type"], last.get("status")) == (("waiting", "needs_human") if public else ("reply", None))


def test_its_channel_guards_its_reply(shop):
    shop = shop(Turn("Write to bo@example.com."), channel={"replies": {"personal_data": "mask"}})
    reply = shop.reaches(shop.start(), "completed")["reply"]
    assert reply.startswith("Write to")
    assert "bo@example.com" not in reply


def test_a_run_keeps_its_version_until_the_agent_is_withdrawn(shop, gateway):
    shop = shop(DONE)
    shop.reaches(old := shop.start(), "completed")
    for _ in range(2):
        declare(gateway, shop.team.name, support=shop.settings | {"instructions": "Be brief."})
    shop.post(f"/runs/{old}/continue", input="Thanks!").raise_for_status()
    shop.reaches(old, "completed")
    shop.reaches(shop.start(), "completed")
    said = [[message["content"] for message in body["messages"]] for body in shop.requests]
    assert said[1] == ["Help.", "Please refund my order.", "Refunded.", "Thanks!"]
    assert said[2][0] == "Be brief."
    assert [event["detail"]["version"] for event in shop.team.events("agent.publish")] == [1, 2]
    assert shop.post("/runs", agent="support@1", input="Hi").status_code == 409

    declare(gateway, shop.team.name)
    shop.post(f"/runs/{old}/continue", input="Hello?").raise_for_status()
    assert shop.reaches(old, "handed_off")["handoff"]["reason_code"] == "agent_withdrawn"


def test_a_run_has_no_more_than_its_key(shop, gateway):
    shop = shop(refund(), DONE)
    wanted = {"agent": "support", "input": "Refund it."}

    def start(*scopes, **grant):
        key = gateway.key(shop.team.name, *scopes, **grant)
        return key, gateway.http.post("/runs", json=wanted, headers=bearer(key)).json()

    assert start("runs", "gateway", agents=["support"])[1]["error"]["code"] == "missing_scope"
    assert start("runs", "gateway", "mcp")[1]["error"]["code"] == "agent_not_allowed"
    assert shop.post("/runs", agent="support", input=" ").status_code == 400
    key, started = start("runs", "gateway", "mcp", agents=["support"], tools=["bank/get_order"])
    assert "token" not in started
    assert gateway.http.post(f"/runs/{started['id']}/renew", headers=bearer(key)).status_code == 409
    assert calls(shop.reaches(started["id"], "completed", key)) == [
        ("bank/refund", "denied", "tool_not_allowed")
    ]
    assert shop.stream(started["id"]).status_code == 404


def test_a_conversation_is_encrypted_and_can_be_erased(shop, gateway):
    shop = shop(DONE)
    shop.reaches(run := shop.start("My parrot is called Quetzalcoatl."), "completed")
    assert not any(b"Quetzalcoatl" in path.read_bytes() for path in gateway.home.glob("tallygate.db*"))
    [started] = shop.team.events("run.start")
    with gateway.installation.database.transaction(shop.team.name) as tx:
        assert (erase(tx, person="another"), erase(tx, person=started["detail"]["user"])) == (0, 1)
    assert shop.view(run) is None
    assert shop.stream(run).status_code == 404
