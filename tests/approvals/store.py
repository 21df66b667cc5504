"""A tenant whose agent serves the public, with orders that belong to customers."""

from tests.support.admin import Api
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam

ORDER = {"tool": "get_order", "id": "order", "owner": "customer", "version": "version"}
CREDIT = {"effect": "write", "targets": ["order"], "resource": ORDER}


class Store:
    def __init__(self, gateway, host, contract, policy=None, **settings):
        self.orders = {
            "A-100": {"customer": "ann", "version": 1},
            "B-200": {"customer": "bob", "version": 1},
        }

        async def get_order(call):
            return text(self.orders[call.arguments["order"]])

        async def credit(call):
            return text({"credited": True})

        self.gateway, self._upstream = gateway, Server(get_order, credit, stateless=True)
        tools = {"get_order": {"effect": "read"}, "credit": CREDIT | contract}
        servers = {"shop": {"url": host.add(self._upstream), "tools": tools}}
        self.team = McpTeam(gateway, servers, flow={"agents": {"*": {"public_input": True}}}, **settings)
        self.admin, self.reviewer = self.api("admin", "approve"), self.api("approve", user="rita")
        if policy:
            self.admin.ok("PUT", "/policy", {"text": policy})
            self.team.catch_up()
        self.harness = self.api("mcp", "runs", "confirm", user="ann")
        self.start()

    def api(self, *scopes, user=None):
        return Api(self.gateway, self.gateway.key(self.team.name, *scopes, users=[user] if user else []))

    def start(self):
        self.token = self.harness.ok("POST", "/runs", {"input": "Credit A-100."})["token"]

    def call(self, server, tool, **arguments):
        return self.team.wire(f"/mcp/{server}", key=self.token).call(tool, **arguments)

    def credit(self, order="A-100", **arguments):
        """The call's outcome, which is empty if it ran."""
        result = self.call("shop", "credit", order=order, **arguments)
        return result["_meta"]["tallygate/outcome"] if result.get("isError") else {}

    def credited(self):
        return [call["arguments"] for call in self._upstream.calls() if call["name"] == "credit"]
