"""Judged by the calls that reach the upstream."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.approvals.refunds import Shop
from tests.support.mcp_team import said


@pytest.fixture
def shop(gateway, host):
    return Shop(gateway, host)


def test_only_the_approved_call_runs_and_only_once(shop):
    asked = shop.held(25)
    assert f"/review/{asked}" in shop.refund(25)["content"][0]["text"]
    assert shop.own.refused("POST", f"/approvals/{asked}/approve") == (403, "self_approval")
    assert shop.reviewer.approve(asked)["title"] == "Refund 25"
    assert (shop.held(250) != asked, shop.ledger()) == (True, [])

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(shop.refund, [25] * 8))
    assert {"refunded": 25} in [said(result) for result in results if not result.get("isError")]
    assert (shop.ledger(), shop.reviewer.show(asked)["status"]) == ([25], "spent")


def test_a_rejected_call_is_denied(shop):
    shop.reviewer.reject(shop.held(25))
    assert shop.refund(25)["_meta"]["tallygate/outcome"]["status"] == "denied"
    assert (shop.ledger(), shop.reviewer.waiting()) == ([], [])
