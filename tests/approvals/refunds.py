"""A tenant whose every refund needs a reviewer."""

from tests.approvals.asking import Approver
from tests.support.admin import Api
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam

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
