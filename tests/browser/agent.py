"""A run with a browser, and a reviewer for what it asks."""

import json
import re

from tests.support import needs
from tests.support.admin import Api
from tests.support.mcp_team import McpTeam


class Agent:
    def __init__(self, gateway, site, team=None, **rules):
        rules["domains"] = [site.url.removeprefix("http://")]
        self.team = team or McpTeam(gateway, {}, browser=rules, allow_networks=["127.0.0.1/32"])
        self.app = Api(gateway, gateway.key(self.team.name, "mcp", "runs", users=["ann"]))
        self.run = self.app.ok(
            "POST", "/runs", {"user": "ann", "input": f"Order tea at {site.url}/ after {site.url}/prices"}
        )
        self.reviewer = Api(gateway, gateway.key(self.team.name, "approve"))
        self.wire, self.page = self.team.wire("/mcp/browser", key=self.run["token"]), ""

    def call(self, tool, **arguments):
        result = self.wire.call(f"browser_{tool}", **arguments)
        if not result["isError"]:
            assert result["_meta"]["tallygate/trust"] == "untrusted"
            self.page = result["content"][1]["text"]
        return result

    def do(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result["isError"], (result, self.team.gateway.log())
        return self.page

    def ref(self, name):
        return re.search(rf'"{name}" .*?\[?ref=(\w+)', self.page)[1]

    def approve(self, tool, **arguments):
        """Returns what the person was shown."""
        held = self.call(tool, **arguments)["_meta"]["tallygate/outcome"]
        path = f"/approvals/{held['approval_id']}"
        shown = json.dumps(self.reviewer.ok("GET", path))
        self.reviewer.ok("POST", f"{path}/approve", {})
        return shown

    def confirmed(self, tool, **arguments):
        shown = self.approve(tool, **arguments)
        self.do(tool, **arguments)
        return shown


def browser_env():
    """For a gateway that starts real browsers."""
    needs.program("bwrap")
    needs.program("chromium")
    needs.node_program("playwright-mcp")
    return {"PATH": needs.NODE_PATH}
