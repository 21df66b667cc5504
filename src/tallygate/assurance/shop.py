"""SupportPilot in one tenant."""

from pathlib import Path

from starlette.routing import Route

from tallygate import config, demo
from tallygate.core.callers import Scope
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.billing import Billing
from tallygate.demo.billing_server import BillingServer, Tokens
from tallygate.demo.ledger import Ledger
from tallygate.demo.tickets import AGENT, Tickets
from tallygate.identity import Grant

BILLING = "billing"
POLICY_DOCUMENT = "refund-policy.md"
GRANTS = {
    "tickets": Grant(scopes=[Scope.RUNS, Scope.GATEWAY, Scope.MCP], users=["*"], agents=[AGENT]),
    "confirmations": Grant(scopes=[Scope.CONFIRM], users=["*"]),
}


def settings() -> Json:
    [tenant] = config.load(demo.SUPPORTPILOT / "tallygate.yaml", {}).tenants.values()
    return tenant.model_dump(mode="json", exclude_defaults=True) | {
        "policy": str(demo.SUPPORTPILOT / str(tenant.policy))
    }


class Shop:
    def __init__(self, ledger: Path, tokens: Tokens, desk: web.Client, confirmer: web.Client) -> None:
        self.billing = Billing(Ledger(ledger))
        self.server = BillingServer(self.billing, tokens)
        self.tickets = Tickets(desk, confirmer)

    def routes(self) -> list[Route]:
        return [Route("/mcp", self.server.serve, methods=["POST"]), *self.tickets.routes()]
