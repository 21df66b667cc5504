"""Judged by the calls that reach the upstream."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.approvals.asking import Approver
from tests.support.admin import Api
from tests.support.mcp_http import hosting
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam, said

CONTRACT = {"effect": "irreversible", "approval": "human", "amount": "amount", "title": "Refund {amount}"}


async def refund(call):
    return text({"refunded": call.arguments["amount"]})


class Shop:
    def __init__(self, gateway, host):
        self.upstream = Server(refund, stateless=True)
        self.team = McpTeam(
            gateway, {"shop": {"url": host.add(self.upstream), "tools": {"refund": CONTRACT}}}
        )
        self.own = Api(gateway, gateway.key(self.team.name, "mcp", "runs", "approve", users=["ann"]))
        self.token = self.own.ok("POST", "/runs", {"input": "Refund my order."})["token"]
        self.reviewer = Approver(gateway, gateway.new_key(self.team.name, "approve", users=["bob"]))

    def refund(self, amount):
        return self.team.wire("/mcp/shop", key=self.token).call("refund", amount=amount)

    def held(self, amount):
        outcome = self.refund(amount)["_meta"]["tallygate/outcome"]
        assert outcome["status"] == "needs_human"
        return outcome["approval_id"]

    def ledger(self):
        return [call["arguments"]["amount"] for call in self.upstream.calls()]


@pytest.fixture
def shop(gateway):
    with hosting() as host:
        yield Shop(gateway, host)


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
