import threading

import pytest

from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import keys
from tallygate.store import let_workers_catch_up
from tests.runtime.shop import DONE, REVIEWED, STEPS, calls, look, refund
from tests.support.provider import Fault, Turn
from tests.support.waiting import eventually


def held_in_a_refund(shop, *then):
    shop = shop(refund(), *then)
    shop.faults = [gate := threading.Event()]
    run = shop.start()
    eventually(lambda: not shop.faults)
    return shop, run, gate


def test_a_tool_that_is_withdrawn_gives_a_polite_hand_off(shop):
    gate = threading.Event()
    shop = shop(look(), Fault(refund(), gate=gate), steps=STEPS, handoff_message="A colleague will write.")
    run = shop.start()
    eventually(lambda: len(shop.requests) == 2)
    shop.team.declare({})
    shop.team.catch_up()
    gate.set()

    view = shop.reaches(run, "handed_off")
    handoff = view["handoff"]
    assert (view["reply"], handoff["reason_code"]) == ("A colleague will write.", "tool_withdrawn")
    assert [entry["tool"] for entry in handoff["completed"]] == ["bank/get_order"]
    assert [entry["tool"] for entry in handoff["forbidden"]] == ["bank__refund"]
    assert handoff["review"]["request"] == "Please refund my order."
    assert shop.events(run)[-1]["handoff"] == handoff
    assert not shop.ledger


@pytest.mark.parametrize(
    ("turn", "settings", "reason", "asked"),
    [
        (look(), {"max_turns": 2}, "max_turns", 2),
        (
            look(),
            {"limits": {"model_calls": 2}, "tenant": {"run_limits": {"model_calls": 9}}},
            "run_limit",
            2,
        ),
        (
            look(),
            {"limits": {"model_calls": 9}, "tenant": {"run_limits": {"model_calls": 1}}},
            "run_limit",
            1,
        ),
        (refund(), {"steps": STEPS, "on_denial": "hand_off"}, "tool_not_allowed", 1),
        (Fault(status=400), {}, "model_refused", 1),
        (Turn(""), {}, "model_reply_empty", 1),
        (DONE, {"model": "no-such-route"}, "model_not_found", 0),
        (DONE, {"channel": {"replies": {"canary_words": ["Refunded"]}}}, "reply_blocked", 1),
    ],
)
def test_a_run_that_cannot_go_on_says_why(shop, turn, settings, reason, asked):
    shop = shop(turn, **settings)
    assert shop.reaches(shop.start(), "handed_off")["handoff"]["reason_code"] == reason
    assert len(shop.requests) == asked


@pytest.mark.parametrize("ending", ["rejected", "expired"])
def test_an_approval_that_is_not_given_ends_in_a_hand_off(shop, ending):
    expiry = {"approvals": {"expiry_seconds": 0.3 if ending == "expired" else 600}}
    shop = shop(refund(), contract=REVIEWED, tenant=expiry)
    run = shop.start()
    if ending == "rejected":
        shop.decide(run, "reject")
    handoff = shop.reaches(run, "handed_off")["handoff"]
    [request] = shop.team.events("approval.request")
    assert handoff["reason_code"] == f"approval_{ending}"
    assert handoff["review"]["approval_id"] == request["detail"]["approval"]
    assert not shop.ledger


def test_a_pause_lets_the_call_under_way_finish_and_nothing_more(shop):
    shop, run, gate = held_in_a_refund(shop, DONE)
    assert shop.post(f"/runs/{run}/pause").json()["status"] == "paused"
    assert shop.post(f"/runs/{run}/continue", input="Hurry.").status_code == 409
    gate.set()
    eventually(lambda: calls(shop.view(run)) == [("bank/refund", "ok")])
    assert (shop.view(run)["status"], len(shop.requests)) == ("paused", 1)
    shop.post(f"/runs/{run}/resume").raise_for_status()
    shop.reaches(run, "completed")
    assert len(shop.ledger) == 1


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_person_takes_over_and_gives_the_run_back(shop, api):
    shop = shop(refund(), Turn("Goodbye."), contract=REVIEWED, api=api)
    shop.reaches(run := shop.start(), "waiting")
    review = shop.post(f"/runs/{run}/takeover").json()["handoff"]["review"]
    assert [entry["arguments"]["amount"] for entry in review["pending"]] == [19.99]
    assert shop.post(f"/runs/{run}/reply", text="Sent a voucher.").json()["reply"] == "Sent a voucher."
    shop.post(f"/runs/{run}/continue", input="Thanks.").raise_for_status()
    view = shop.reaches(run, "completed")
    assert (view["reply"], calls(view)[0][1]) == ("Goodbye.", "abandoned")
    assert "Sent a voucher." in str(shop.requests[-1]["messages"][-2])
    assert not shop.ledger


def test_a_cancelled_run_does_not_use_its_approval(shop):
    shop = shop(refund(), contract=REVIEWED)
    approval = shop.reaches(run := shop.start(), "waiting")["waiting"]["approval_id"]
    assert shop.post(f"/runs/{run}/cancel").json()["status"] == "cancelled"
    approving = shop.gateway.http.post(f"/approvals/{approval}/approve", headers=shop.reviewer())
    for refused in (approving, shop.post(f"/runs/{run}/resume")):
        assert refused.json()["error"]["code"] == "run_ended"
    assert (shop.events(run)[-1]["type"], shop.ledger) == ("cancelled", [])


def test_a_revoked_key_stops_its_run_at_the_next_move(shop, gateway):
    shop, run, gate = held_in_a_refund(shop, DONE)
    with gateway.installation.database.transaction(shop.team.name) as tx:
        keys.revoke(tx, COMMAND_LINE, shop.key.id)
    let_workers_catch_up()
    gate.set()
    view = shop.reaches(run, "handed_off", gateway.key(shop.team.name, "runs", "admin"))
    assert (view["handoff"]["reason_code"], len(shop.requests)) == ("key_revoked", 1)


def test_the_command_line_follows_a_run(shop, gateway):
    shop = shop(look(), Turn("Done\x1b[2J."))
    done = gateway.run(
        "agent", "start", "support", "Look it up.", "--user", "ann", "--tenant", shop.team.name
    )
    assert done.stdout.splitlines()[-1].split() == ["reply", r"Done\x1b[2J."], done.stderr
