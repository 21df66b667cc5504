"""Judged by what the official SDKs hand to the agent."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.local.shop import TOOLS, Shop
from tests.support import provider, wire
from tests.support.admin import Api
from tests.support.mcp_http import hosting
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam
from tests.support.provider import Call, Turn
from tests.support.team import APIS, PATHS, request, route
from tests.support.waiting import eventually

every_way = pytest.mark.parametrize(("api", "stream"), [(a, s) for a in APIS for s in (False, True)])


def refund(amount=25):
    return Call("refund", {"amount": amount})


@every_way
def test_a_tool_with_no_contract_passes_on_record(shop, api, stream):
    seen = shop.propose(Call("Bash", {"command": "ls"}), Call("clock", {}), api=api, stream=stream)
    assert (seen.text, seen.calls) == ("On it.", ["Bash", "clock"])
    assert shop.outcomes() == [("local/Bash", "handed_over"), ("local/clock", "handed_over")]


@every_way
def test_a_held_call_becomes_text_and_goes_through_once_when_approved(shop, api, stream):
    held = shop.propose(Call("clock", {}), refund(), Call("date", {}), api=api, stream=stream)
    assert (held.calls, held.text[:6]) == ([], "On it.")
    assert f"/review/{shop.asked()}" in held.text
    shop.reviewer.approve(shop.asked())
    passed = [shop.propose(refund(amount), api=api, stream=stream, text="").calls for amount in (26, 25, 25)]
    assert passed == [[], ["refund"], []]


@pytest.mark.parametrize("api", APIS)
def test_a_stream_is_held_until_the_answer(gateway, upstream, api):
    shop = Shop(gateway, upstream, hold=60)
    with ThreadPoolExecutor() as pool:
        for answer, calls in ((shop.reviewer.approve, ["refund"]), (shop.reviewer.reject, [])):
            seen = pool.submit(shop.propose, refund(), api=api, stream=True)
            answer(shop.asked())
            assert seen.result().calls == calls
    assert "rejected" in seen.result().text


def test_a_held_stream_is_kept_alive_and_a_client_that_leaves_spends_nothing(gateway, upstream):
    shop = Shop(gateway, upstream, hold=60)
    body = request("chat", route("chat", upstream.script(Turn("", [refund()]))), stream=True)
    with gateway.http.stream("POST", PATHS["chat"], json=body, headers=shop.headers()) as response:
        assert ": keep-alive" in response.iter_lines()
    gateway.http.get("/healthz")
    shop.reviewer.approve(shop.asked())
    assert shop.propose(refund()).calls == ["refund"]


def test_a_hold_runs_out(gateway, upstream):
    assert "/review/" in Shop(gateway, upstream, hold=0.2).propose(refund(), stream=True).text


def test_a_stopped_reply_uses_up_no_approval_and_no_once(shop):
    shop.propose(refund())
    shop.reviewer.approve(asked := shop.asked())
    ship = Call("ship", {"order": 7})
    for other, why in ((refund(30), "/review/"), (refund(500), "limit of 100"), (refund(), "one at a time")):
        seen = shop.propose(ship, refund(), other)
        assert (seen.calls, why in seen.text, shop.reviewer.show(asked)["status"]) == ([], True, "granted")
    assert shop.propose(ship, refund()).calls == ["ship", "refund"]
    assert "already been made" in shop.propose(ship).text


def test_targets_and_bound_arguments_are_checked(shop):
    shop.start_run("Write to bob@example.com")
    assert shop.propose(Call("send", {"to": "bob@example.com"}), Call("orders", {"user": "ann"})).calls
    assert "confirmation" in shop.propose(Call("send", {"to": "eve@example.net"})).text
    for arguments in ({"user": "bob"}, {}):
        assert "must be the caller's user" in shop.propose(Call("orders", arguments)).text


@pytest.mark.parametrize("api", APIS)
def test_empty_arguments_are_checked_and_unreadable_ones_refused(shop, api):
    assert shop.propose(Call("clock", ""), api=api, stream=True).calls == ["clock"]
    assert "must be an amount" in shop.propose(Call("refund", ""), api=api, stream=True).text
    for arguments in ('{"a": 1', '{"a": 1, "a": 2}', "[]", "{}{}"):
        seen = shop.propose(Call("clock", arguments), api=api, stream=True)
        assert (seen.calls, "did not run" in seen.text) == ([], True)


def test_policy_can_forbid_a_local_tool_and_hub_tools_are_left_to_the_hub(gateway, upstream):
    async def pay(call):
        return text("paid")

    with hosting() as host:
        servers = {
            "my-bank": {"url": host.add(Server(pay, stateless=True)), "tools": {"pay": TOOLS["refund"]}}
        }
        shop = Shop(gateway, upstream)
        shop.name = McpTeam(gateway, servers).name
    shop.key = gateway.key(shop.name)
    rule = '@reason("hub_only") forbid (principal, action, resource in Server::"local");'
    Api(gateway, gateway.key(shop.name, "admin")).ok("PUT", "/policy", {"text": rule})
    eventually(lambda: not shop.propose(Call("Bash", {})).calls)
    for name in (
        "pay",
        "my-bank__pay",
        "mcp__my-bank__pay",
        "mcp__hub__my-bank__pay",
        "mcp__hub__my_bank__pay",
    ):
        assert shop.propose(Call(name, {"amount": 5})).calls == [name]
    assert shop.propose(Call("pay", {}, extra={"namespace": "mcp__my_bank"}), api="responses").calls
    assert shop.propose(Call("mcp__other__pay", {})).calls == []
    assert shop.approvals() == []


def test_a_stored_response_can_be_continued_after_its_call_was_withheld(shop, upstream):
    held = shop.propose(call := refund(), api="responses", stream=True)
    model = upstream.script(Turn())
    shop.post("responses", model, previous_response_id=held.id).raise_for_status()
    result, asked = upstream.seen(model)[0].body["input"]
    assert (result["type"], result["call_id"]) == ("function_call_output", call.id)
    assert ("/review/" in result["output"], asked) == (True, {"role": "user", "content": "Hi"})


def test_a_stored_response_is_shown_as_the_client_saw_it(shop, monkeypatch):
    held = shop.propose(refund(), api="responses", text="")
    stored, _ = wire.responses(Turn("", [refund()]), {"model": "m"})
    monkeypatch.setattr(provider, "_other", lambda *_: stored)
    shown = shop.openai().responses.retrieve(held.id)
    assert (shown.output_text, len(shown.output)) == (held.text, 1)


def test_a_reply_with_no_call_adds_nothing(shop, upstream):
    reply = shop.post("chat", upstream.script(Turn('It says "tool_calls".')))
    assert json.loads(reply.text)["choices"][0]["message"]["content"] == 'It says "tool_calls".'
    assert [event["action"] for event in shop.events() if event["action"].startswith("tool.")] == []
