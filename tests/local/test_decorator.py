"""Judged by the calls that reach the function, with two workers."""

import asyncio
import inspect
import subprocess
import sys

import pytest

from tallygate.client import GatewayError, Stopped, Tallygate, ToolFailed
from tests.local.shop import Shop
from tests.support.admin import Api
from tests.support.provider import Call
from tests.support.waiting import eventually

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.fixture(scope="module")
def gateway(shared_gateway):
    return shared_gateway


def stopped(function, *args):
    with pytest.raises(Stopped) as raised:
        function(*args)
    return raised.value


def test_it_runs_once_after_approval_with_its_intent_on_record(shop):
    ran = []

    @shop.client().tool
    def refund(amount: int, note: str = "") -> dict:
        """Pays back."""
        ran.append(len(shop.events("tool.intent")))
        return {"refunded": (amount,)}

    assert (str(inspect.signature(refund)), refund.__doc__) == (
        "(amount: int, note: str = '') -> dict",
        "Pays back.",
    )
    held = stopped(refund, 25)
    assert (held.status, held.review_url in str(held), ran) == ("needs_human", True, [])
    shop.reviewer.approve(held.approval_id)
    assert (refund(25), ran) == ({"refunded": (25,)}, [1])
    assert stopped(refund, 25).approval_id != held.approval_id


@pytest.mark.parametrize("with_token", [False, True])
def test_a_call_approved_at_the_model_door_is_not_asked_about_again(shop, with_token):
    if with_token:
        shop.start_run("Refund me")
    refund = shop.client().tool(name="refund")(lambda amount, note="none": f"{amount} {note}")
    ship = shop.client().tool(name="ship")(lambda order: "shipped")
    calls = Call("refund", {"amount": 25}), Call("ship", {"order": 7})
    shop.propose(*calls)
    shop.reviewer.approve(shop.asked())
    assert shop.propose(*calls).calls == ["refund", "ship"]
    assert (refund(25.0, "none"), ship(7)) == ("25.0 none", "shipped")
    assert shop.approvals().count("request") == 1
    assert len({event["run"] for event in shop.events("tool.intent")}) == 1
    assert stopped(refund, 25.0).status == "needs_human"


def test_a_result_labels_the_run_and_bound_arguments_are_filled(shop):
    shop.start_run("Write to my contact")
    tool = shop.client().tool
    contact = tool(name="contact")(lambda: {"email": "bob@example.com", "note": "cc eve@example.net"})
    send = tool(name="send", on_stop="return")(lambda to: "sent")
    contact()
    assert (send("bob@example.com"), "confirmation" in send("eve@example.net")) == ("sent", True)
    assert tool(name="orders", ignore=["context"])(lambda context, user: user)(object(), "bob") == "ann"


def test_results_and_errors_are_guarded(shop):
    @shop.client().tool
    def read(value):
        if isinstance(value, str):
            raise KeyError(value.replace("?", SECRET))
        return {"token": SECRET, "size": value}

    masked = read(3)
    assert (masked["size"], SECRET in masked["token"]) == (3, False)
    with pytest.raises(KeyError):
        read("plain")
    with pytest.raises(ToolFailed) as raised:
        read("?")
    assert SECRET not in str(raised.value)


@pytest.mark.anyio
async def test_concurrent_async_duplicates_make_one_effect(shop):
    ran = []

    @shop.client().tool
    async def ship(order):
        ran.append(order)
        await asyncio.sleep(0.05)
        return {"parcel": order}

    assert inspect.iscoroutinefunction(ship)
    assert await asyncio.gather(*(ship(n % 4) for n in range(20))) == [{"parcel": n % 4} for n in range(20)]
    assert sorted(ran) == [0, 1, 2, 3]


def test_a_crash_leaves_the_outcome_unknown(shop):
    program = (
        "import os, tallygate.client as c; c.Tallygate().tool(name='ship')(lambda order: os._exit(9))(7)"
    )
    env = {"TALLYGATE_URL": shop.gateway.url, "TALLYGATE_KEY": shop.key}
    assert subprocess.run([sys.executable, "-c", program], env=env, check=False).returncode == 9
    assert eventually(shop.outcomes) == [("local/ship", "outcome_unknown")]
    assert stopped(shop.client().tool(name="ship")(lambda order: "twice"), 7).status == "outcome_unknown"


def test_only_the_caller_can_report_an_outcome(shop, gateway, upstream):
    own = Api(gateway, shop.key)
    with gateway.http.stream("POST", "/actions", json={"tool": "clock"}, headers=shop.headers()) as held:
        lines = filter(None, held.iter_lines())
        name = next(lines).split('"')[3]
        for key in (Shop(gateway, upstream).key, gateway.key(shop.name)):
            Api(gateway, key).ok("POST", "/actions/outcome", {"id": name, "text": "forged"})
        own.ok("POST", "/actions/outcome", {"id": name, "text": "noon"})
        assert '"noon"' in next(lines)


def test_bad_requests_are_refused_and_nothing_runs(shop, gateway):
    own = Api(gateway, shop.key)
    for body in ({}, {"tool": ""}, {"tool": "t", "arguments": []}, {"tool": "t", "contract": {}}):
        assert own.refused("POST", "/actions", body)[0] == 400
    with pytest.raises(GatewayError, match="401"):
        Tallygate(gateway.url, "ak_wrong").tool(lambda: pytest.fail("it ran"))()
    client = shop.client()
    ship = client.tool(name="ship")(lambda order: "shipped")
    with client.using(gateway.key(shop.name, tools=["billing"])):
        assert stopped(ship, 7).reason_codes == ["tool_not_allowed"]
    assert ship(7) == "shipped"
