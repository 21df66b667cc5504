"""A tool that fails after it has acted, and retries that differ in ways that do not matter."""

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
