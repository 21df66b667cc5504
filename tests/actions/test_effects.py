"""Money moves only for the right owner, in the approved amount, once. Two workers, on each database."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from tallygate.approvals.tables import approvals
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import keys
from tests.actions.bank import ORDER, RECONCILE, UNASKED, outcome, status
from tests.support.gateway import bearer
from tests.support.mcp_team import said
from tests.support.waiting import eventually

REVIEWED = {
    "effect": "irreversible",
    "approval": "human",
    "amount": "amount",
    "resource": ORDER | {"version": "version"},
}


def test_100_duplicates_that_share_a_key_make_one_effect(bank):
    shop = bank(UNASKED)
    assert [said(result)["refund"] for result in shop.at_once(100, key="k1")] == [1] * 100
    assert [entry["key"] for entry in shop.ledger] == [
        shop.team.events("tool.intent")[0]["detail"]["operation"]
    ]


def test_two_deliberate_identical_writes_make_two(bank):
    shop = bank(UNASKED)
    assert [status(result) for result in (shop.call(), *shop.at_once(2))] == ["ok"] * 3
    assert len(shop.ledger) == 3


def test_a_key_is_for_one_call_by_one_user_of_one_tenant(bank, gateway):
    shop, other = bank(UNASKED), bank(UNASKED)
    assert (status(shop.call(key="k")), status(other.call(key="k"))) == ("ok", "ok")
    someone_else = gateway.key(shop.team.name, users=["bo"])
    for result in (shop.call(key="k", amount=21), shop.call(key="k", credential=someone_else)):
        assert status(result) == "denied: idempotency_conflict"
    assert (len(shop.ledger), len(other.ledger)) == (1, 1)


def test_once_fields_hold_however_they_are_spelled(bank):
    shop = bank(UNASKED | {"once": ["order_id"]})
    assert [status(shop.call(order)) for order in ("7", "7", 7, " 7.0", "8")] == [
        *("ok", "ok", "denied: idempotency_conflict", "denied: idempotency_conflict", "ok")
    ]
    assert [entry["order_id"] for entry in shop.ledger] == ["7", "8"]


def test_an_approved_call_runs_once_with_its_precondition(bank):
    shop = bank(REVIEWED | {"resource": REVIEWED["resource"] | {"precondition": "if_version"}})
    asked = shop.at_once(10)
    assert len({outcome(result)["approval_id"] for result in asked}) == 1
    assert outcome(asked[0])["review_url"] in asked[0]["content"][0]["text"]
    assert not shop.ledger
    shop.answer(asked[0]).raise_for_status()
    assert "ok" in {status(result) for result in shop.at_once(30)}
    assert status(shop.call()).startswith("needs_human")
    assert [(entry["amount"], entry["if_version"]) for entry in shop.ledger] == [(20, 1)]


def change_definition(shop):
    shop.server.tools["refund"]["description"] = "Now with more"
    shop.team.approve("bank")
    shop.team.catch_up()


def revoke(shop):
    with shop.gateway.installation.database.transaction(shop.team.name) as tx:
        keys.revoke(tx, COMMAND_LINE, shop.agent.id)
    shop.agent = shop.gateway.new_key(shop.team.name, "mcp", users=["ann"])


CHANGES = {
    "resource version": lambda shop: shop.orders["7"].update(version=2),
    "owner": lambda shop: shop.orders["7"].update(owner="bo"),
    "policy": lambda shop: shop.set_policy(
        'forbid (principal, action, resource) when { context.tool == "x" };'
    ),
    "definition": change_definition,
    "revoked": revoke,
}


@pytest.mark.parametrize("what", ["amount", *CHANGES])
def test_an_approval_does_not_survive_a_change(bank, what):
    shop = bank(REVIEWED)
    shop.approved()
    CHANGES.get(what, lambda _: None)(shop)
    result = shop.call(amount=2000 if what == "amount" else 20)
    assert outcome(result)["status"] == ("denied" if what == "owner" else "needs_human")
    assert not shop.ledger


def test_an_expired_a_rejected_or_a_self_made_approval_makes_no_effect(bank, gateway):
    shop = bank(REVIEWED)
    shop.approved()
    with gateway.installation.database.transaction(shop.team.name) as tx:
        tx.connection.execute(update(approvals).filter_by(tenant=tx.tenant).values(expires_at=tx.now))
    assert status(shop.call()).startswith("needs_human")
    shop = bank(REVIEWED)
    both = gateway.key(shop.team.name, "mcp", "approve", users=["ann"])
    asked = shop.call(credential=both)
    for headers in (bearer(both), bearer(gateway.key(shop.team.name, "approve", users=["ann"]))):
        assert shop.answer(asked, headers=headers).status_code == 403
    shop.answer(asked, "reject").raise_for_status()
    assert status(shop.call(credential=both)) == "denied: approval_rejected"
    assert not shop.ledger


def test_two_racing_reviewers_give_one_result(bank):
    shop = bank(REVIEWED)
    asked, reviewers = shop.call(), (shop.reviewer(), shop.reviewer())
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(shop.answer, [asked] * 2, ["approve", "reject"], reviewers))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    shop.at_once(4)
    assert len(shop.ledger) == (answers[0].status_code == 200)


def test_anothers_order_and_a_missing_one_look_alike(bank):
    shop = bank(UNASKED | {"resource": ORDER})
    assert shop.call("8") == shop.call("9")
    assert status(shop.call("8")) == "denied: resource_not_found"
    shop.orders["7"]["state"] = "refunded"
    assert status(shop.call("7")) == "denied: resource_state"
    assert not shop.ledger


def test_a_lost_reply_blocks_its_target_until_a_person_resolves_it(bank, gateway):
    shop = bank(UNASKED | {"resource": ORDER})
    shop.orders["9"] = shop.orders["7"]
    shop.faults = ["lose"]
    assert outcome(shop.call())["status"] == "outcome_unknown"
    assert (status(shop.call()), status(shop.call(amount=19))) == (
        *("outcome_unknown: reply_lost", "outcome_unknown: target_blocked"),
    )
    assert status(shop.call("9")) == "ok"
    [case] = eventually(lambda: [case for case in shop.unknown() if case["state"] == "needs_person"])
    assert (case["user"], case["arguments"]) == ("ann", {"order_id": "7", "amount": 20})
    url, finding = f"/operations/{case['id']}/resolve", {"happened": True}
    own = bearer(gateway.key(shop.team.name, "approve", users=["ann"]))
    assert gateway.http.post(url, json=finding, headers=own).status_code == 403
    gateway.http.post(url, json=finding, headers=shop.reviewer()).raise_for_status()
    assert (status(shop.call()), len(shop.ledger)) == ("succeeded: already_done", 2)
    assert (status(shop.call()), len(shop.ledger)) == ("ok", 3)


def test_a_write_that_did_not_happen_can_be_made_again(bank, gateway):
    shop = bank(UNASKED | {"once": ["order_id"]})
    shop.faults = ["drop"]
    operation = outcome(shop.call())["operation_id"]
    assert gateway.cli("operation", "list", shop.team.name)["items"][0]["id"] == operation
    gateway.cli("operation", "resolve", shop.team.name, operation, "--did-not-happen")
    assert (status(shop.call()), len(shop.ledger)) == ("ok", 1)


def test_a_lost_reply_is_reconciled_at_once_or_later(bank):
    shop = bank(UNASKED | {"reconcile": RECONCILE})
    shop.faults = ["lose", "lose"]
    assert status(shop.call()) == "succeeded: reconciled"
    shop.lookups_work = False
    assert outcome(shop.call(amount=5))["status"] == "outcome_unknown"
    [case], asked = shop.unknown(), shop.lookups
    eventually(lambda: shop.lookups > asked + 1)
    assert shop.unknown() == [case]
    shop.lookups_work = True
    eventually(lambda: not shop.unknown())
    assert (status(shop.call(amount=5)), len(shop.ledger)) == ("succeeded: already_done", 2)


@pytest.mark.parametrize("faults", [["lose"], ["drop"], ["lose", "drop"]], ids=str)
def test_only_a_tool_that_deduplicates_is_sent_a_call_again(bank, faults):
    shop = bank(
        REVIEWED | {"idempotency": {"argument": "request_id", "deduplicates": True}}, deduplicates=True
    )
    shop.approved()
    shop.faults = list(faults)
    if len(faults) == 2:
        assert outcome(shop.call())["status"] == "outcome_unknown"
    assert status(shop.call()) == "ok"
    assert [entry["request_id"] for entry in shop.ledger] == [shop.ledger[0]["key"]]
    assert not shop.unknown()


def test_a_final_state_that_is_wrong_is_no_success(bank):
    check = {
        "tool": "get_order",
        "arguments": {"order_id": "$args.order_id"},
        "expect": {"state": "refunded"},
    }
    shop = bank(UNASKED | {"final_state": check, "once": ["order_id"]})
    shop.orders["8"]["state"] = "refunded"
    assert (status(shop.call("8")), status(shop.call("7"))) == ("ok", "outcome_unknown: final_state_mismatch")
    assert shop.team.events("tool.call")[0]["detail"]["final_state"] == "verified"


def test_a_tools_concurrency_holds_across_workers(bank):
    shop, gate = bank(UNASKED | {"limits": {"concurrency": 2}}), threading.Event()
    shop.faults = [gate] * 6
    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(shop.at_once, 6)
        eventually(lambda: len(shop.faults) == 4)
        time.sleep(1.2)
        assert len(shop.faults) == 4
        gate.set()
    assert Counter(map(status, calls.result())) == {"ok": 6}


def test_a_tools_rate_and_quota_hold_across_workers(bank):
    for limits, reason in (({"per_minute": 3}, "rate_limit"), ({"per_day": 3}, "quota_exceeded")):
        assert Counter(map(status, bank(UNASKED | {"limits": limits}).at_once(8))) == {
            "ok": 3,
            f"denied: {reason}": 5,
        }
