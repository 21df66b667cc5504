"""A client that says nothing of its run is found by what its model proposed."""

import pytest

from tests.flow.scene import user
from tests.support.gateway import bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam
from tests.support.provider import Call, Turn

KIM = "kim@example.com"
TOOLS = {"payroll": {"effect": "read", "data_class": "restricted"}, "send": {"targets": ["to"]}}


async def payroll(call):
    return text("salaries")


async def send(call):
    return text("sent")


class Agent:
    def __init__(self, gateway, models, host):
        self.gateway, self.models = gateway, models
        server = {"url": host.add(Server(payroll, send, stateless=True)), "tools": TOOLS}
        self.team = McpTeam(gateway, {"mail": server})
        self.key = gateway.key(self.team.name, "mcp", "gateway")

    def chat(self, model, *messages):
        body = {"model": f"openai/{model}", "messages": [user(f"Mail {KIM}"), *messages]}
        return self.gateway.http.post("/v1/chat/completions", json=body, headers=bearer(self.key))

    def propose(self, name, **arguments):
        model = self.models.script(Turn("", [Call(name, arguments)]))
        return self.chat(model).json()["choices"][0]["message"]

    def sends(self, key=None, **arguments):
        return not self.team.wire("/mcp", key=key or self.key).call("mail__send", **arguments).get("isError")


@pytest.fixture
def agent(gateway, upstream, host):
    return Agent(gateway, upstream, host)


def test_each_proposal_leads_one_call_of_its_own_key_to_its_run(agent):
    for name in ("send", "mail__send", "mcp__tallygate__mail__send"):
        agent.propose(name, to=KIM, copies=2)
        assert not agent.sends(agent.team.key, to=KIM, copies=2)
        assert not agent.sends(to=KIM, copies=3)
        assert agent.sends(copies=2.0, to=KIM)
    assert not agent.sends(to=KIM, copies=2)


def test_a_call_that_two_runs_proposed_has_no_run(agent):
    for _ in range(2):
        agent.propose("send", to=KIM)
        agent.propose("payroll")
    assert not agent.sends(to=KIM)
    for proposes in (False, False, True):
        if proposes:
            agent.propose("payroll")
        agent.team.wire("/mcp/mail", key=agent.key).call("payroll")
    assert [bool(event.get("run")) for event in agent.team.events("tool.intent")] == [False, False, True]


def test_restricted_data_read_that_way_stays_from_an_uncleared_route(agent):
    message = agent.propose("payroll")
    agent.team.wire("/mcp/mail", key=agent.key).call("payroll")
    answer = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "salaries"}
    assert agent.chat("ordinary", message, answer).status_code == 403
