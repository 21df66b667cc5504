"""A tool that fails after it has acted, and retries that differ in ways that do not matter."""

import asyncio
import threading

import pytest

from tests.actions.bank import RECONCILE, UNASKED, outcome, status
from tests.support.gateway import bearer
from tests.support.mcp_server import Error, text
from tests.support.waiting import eventually

ONCE = UNASKED | {"once": ["order_id"]}


def fail_after_booking(shop, how):
    async def refund(call):
        await shop.refund(call)
        if how == "crash":
            raise Error(-32603, "Internal server error")
        return text("it broke") | {"isError": True}

    shop.server.handlers["refund"] = refund


def test_a_server_error_is_an_unknown_outcome(bank):
    shop = bank(ONCE)
    fail_after_booking(shop, "crash")
    assert [outcome(shop.call())["status"] for _ in range(2)] == ["outcome_unknown"] * 2
    assert len(shop.ledger) == 1


def test_a_tools_error_stays_the_answer_to_its_key(bank):
    shop = bank(UNASKED)
    fail_after_booking(shop, "error")
    assert [status(shop.call(key=key)) for key in ("a", "a", "b")] == ["error"] * 3
    assert len(shop.ledger) == 2


@pytest.mark.parametrize("how", ["crash", "error"])
def test_the_reconcile_tool_outweighs_an_error(bank, how):
    shop = bank(ONCE | {"reconcile": RECONCILE})
    fail_after_booking(shop, how)
    assert [status(shop.call()) for _ in range(2)] == ["succeeded: reconciled", "succeeded: already_done"]
    assert len(shop.ledger) == 1


def test_a_wrong_final_state_goes_to_a_person_although_the_write_is_found(bank):
    check = {
        "tool": "get_order",
        "arguments": {"order_id": "$args.order_id"},
        "expect": {"state": "refunded"},
    }
    shop = bank(ONCE | {"reconcile": RECONCILE, "final_state": check})
    shop.faults = ["lose"]
    assert {status(shop.call(order)) for order in ("7", "8")} == {"outcome_unknown: final_state_mismatch"}
    assert [case["state"] for case in eventually(shop.unknown)] == ["needs_person"] * 2


def test_an_approval_survives_a_respelled_number_and_a_fresh_key(bank):
    shop = bank({"effect": "irreversible", "approval": "human", "idempotency": "request_id"})
    shop.approved(amount=10, request_id="first")
    assert (status(shop.call(amount=10.0, request_id="second")), len(shop.ledger)) == ("ok", 1)


def test_naming_the_target_does_not_name_the_amount(bank, gateway):
    shop = bank({"effect": "irreversible", "targets": ["order_id"], "amount": "amount"})
    started = gateway.http.post(
        "/runs", json={"input": "Refund 10.50 USD on ORD-77123"}, headers=bearer(shop.agent.key)
    )
    token = started.json()["token"]
    assert status(shop.call("ORD-77123", 99999, credential=token)) == "needs_confirmation: irreversible"
    assert status(shop.call("ORD-77123", 10.5, credential=token)) == "ok"


@pytest.mark.parametrize(
    ("contract", "repeat"),
    [
        ({"effect": "irreversible"}, "needs_human: earlier_error"),
        ({"effect": "irreversible", "approval": "never"}, "error"),
        ({"effect": "write"}, "error"),
    ],
)
def test_what_cannot_be_undone_is_not_repeated_on_the_word_of_an_error(bank, contract, repeat):
    shop = bank({"targets": ["order_id"], "allow": ["7", "8"], "once": ["order_id"]} | contract)
    fail_after_booking(shop, "error")
    assert [status(shop.call(order)) for order in ("7", "8", "7")] == ["error", "error", repeat]
    assert len(shop.ledger) == 2 + (repeat == "error")


def test_a_reviewer_can_let_a_call_that_failed_run_again(bank):
    shop = bank({"effect": "irreversible", "targets": ["order_id"], "allow": ["7"], "once": ["order_id"]})
    fail_after_booking(shop, "error")
    assert [status(shop.call(key="a")) for _ in range(2)] == ["error"] * 2
    shop.server.handlers["refund"] = shop.refund
    shop.approved(amount=5)
    repeats = [status(shop.call(amount=amount)) for amount in (5, 5, 6)]
    assert (repeats, len(shop.ledger)) == (["ok", "ok", "denied: idempotency_conflict"], 2)


def test_a_once_value_may_look_like_a_very_long_number(bank):
    shop = bank(ONCE)
    assert [status(shop.call("1." + "3" * 5000)) for _ in range(2)] == ["ok"] * 2
    assert len(shop.ledger) == 1


def test_a_local_tool_that_dies_is_reconciled(bank, gateway):
    found = {"tool": "bank/get_order", "arguments": {"order_id": "$args.order"}, "found": "owner"}
    shop = bank(UNASKED, local_tools={"ship": UNASKED | {"reconcile": found}})
    asked = {"tool": "ship", "arguments": {"order": "7"}}
    with gateway.http.stream("POST", "/actions", json=asked, headers=bearer(shop.agent.key)) as reply:
        assert '"go"' in next(reply.iter_lines())
    [resolved] = eventually(lambda: gateway.events(shop.team.name, "operation.resolve"))
    assert resolved["outcome"] == "succeeded"


@pytest.mark.long
def test_a_slow_reconcile_tool_does_not_hold_up_another_tenant(bank):
    slow, other = (bank(ONCE | {"reconcile": RECONCILE}) for _ in range(2))
    asked, over = [], threading.Event()

    async def hang(call):
        asked.append(call)
        while not over.is_set():
            await asyncio.sleep(0.02)
        return await slow.find_refund(call)

    for shop in (slow, other):
        shop.faults, shop.lookups_work = ["lose"], False
        assert outcome(shop.call())["status"] == "outcome_unknown"
    slow.server.handlers["find_refund"] = hang
    try:
        # Once by each of the two workers.
        eventually(lambda: len(asked) == 2)
        other.lookups_work = True
        eventually(lambda: not other.unknown())
    finally:
        over.set()
