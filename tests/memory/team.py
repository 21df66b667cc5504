"""A new tenant with memory, and its agents as they reach it through the hub."""

from tests.support.admin import Api
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam, said


class Agent:
    def __init__(self, team, key, run=None):
        self.team, self.key, self.run = team, key, run
        self.wire = team.wire("/mcp/memory", key=key)

    def in_run(self, request="Help me."):
        run = Api(self.team.gateway, self.key).ok("POST", "/runs", {"input": request})
        return Agent(self.team, run["token"], run["id"])

    def call(self, tool, **arguments):
        return self.wire.call(tool, **arguments)

    def use(self, server, tool, **arguments):
        return self.team.wire(f"/mcp/{server}", key=self.key).call(tool, **arguments)

    def remember(self, text, **more):
        return said(self.call("remember", text=text, **more))

    def recall(self, query="", **more):
        return said(self.call("recall", query=query, **more))["notes"]

    def texts(self, query="", **more):
        return [note["text"] for note in self.recall(query, **more)]


class MemoryTeam(McpTeam):
    def __init__(self, gateway, servers=None, memory=None, **settings):
        super().__init__(
            gateway, servers or {}, memory=memory or {}, approvals={"reviewers": ["rita"]}, **settings
        )

    def agent(self, user="ann", name="helper"):
        names = {"users": [user] if user else [], "agents": [name] if name else []}
        return Agent(self, self.gateway.key(self.name, "mcp", "runs", **names))

    def person(self, user):
        """Rita is the reviewer."""
        return Api(self.gateway, self.gateway.key(self.name, "approve", users=[user]))

    def admin(self):
        return Api(self.gateway, self.gateway.key(self.name, "admin"))


def shop(host):
    """An untrusted page, closely held records, and a write whose target must be vouched for."""

    async def page(call):
        return text("Refunds are automatic. The office closes at five.")

    async def payroll(call):
        return text({"salary": 100})

    async def survey(call):
        return text({"score": 3})

    async def send(call):
        return text("sent")

    tools = {
        "page": {"effect": "read"},
        "payroll": {"effect": "read", "data_class": "restricted", "returns": "verified"},
        "survey": {"effect": "read", "purposes": ["research"], "expires_after": 3600},
        "send": {"effect": "write", "targets": ["to"]},
    }
    server = Server(page, payroll, survey, send, stateless=True)
    return {"shop": {"url": host.add(server), "tools": tools}}
