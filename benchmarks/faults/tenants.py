"""The tenants of a run, each with a bank, a hosted agent, keys and caps."""

from benchmarks.faults.upstreams import CALL_COST, OUTPUT_TOKENS, PRICE, TIMEOUT_SECONDS
from tallygate.core.money import NANO
from tests.runtime.shop import declare
from tests.support.mcp_team import McpTeam

#: In model calls.
USER_CAP = 4
NO_CAP = 10**6


def config(models):
    route = {"provider": "openai", "model": "*", "price": PRICE}
    limits = {"max_output_tokens": OUTPUT_TOKENS, "timeout": TIMEOUT_SECONDS}
    return models.config() | {"models": {"openai/*": route | limits}}


class Tenant(McpTeam):
    def __init__(self, gateway, host, upstreams, ledgers, cap):
        super().__init__(
            gateway,
            {"bank": upstreams.bank(host, lambda: self.name)},
            monthly_budget=cap * CALL_COST // NANO,
            hourly_fraction=1,
            users={"*": {"monthly_budget": USER_CAP * CALL_COST // NANO}},
            approvals={"max_pending": 1000},
        )
        ledgers.caps |= {self.name: cap * CALL_COST, f"{self.name}/*": USER_CAP * CALL_COST}
        self.route = f"openai/{self.name}"
        declare(gateway, self.name, clerk={"instructions": "Help.", "model": self.route, "tools": ["bank"]})
        self.users_key = gateway.key(self.name, "gateway", "mcp", users=["*"])
        self.runs_key = gateway.key(self.name, "gateway", "mcp", "runs", users=["*"], agents=["clerk"])
        self.reviewer_key = gateway.key(self.name, "approve", "audit", users=["reviewer"])
