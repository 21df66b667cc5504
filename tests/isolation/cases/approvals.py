from tests.approvals.asking import Agent
from tests.isolation.gate import Case


def a_request(owner):
    agent = Agent(owner.gateway, owner.name)
    return agent.ask(caller=agent.caller("someone else")).id


CASES = [
    Case("GET /approvals", "approve", a_request, plain=("status",)),
    Case("GET /approvals/{approval_id}", "approve", a_request),
    Case("POST /approvals/{approval_id}/approve", "approve", a_request),
    Case("POST /approvals/{approval_id}/reject", "approve", a_request),
    Case("GET /review/{approval_id}", None, a_request),
    Case("POST /review/{approval_id}", "approve", a_request, present=lambda key: {"data": {"key": key}}),
]
