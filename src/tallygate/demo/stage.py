"""Sets up a gateway and the shop in a throw-away folder. They share this process, and talk only over HTTP."""

import json
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urlencode

from tallygate import config
from tallygate.app import asgi, server
from tallygate.app.apply import apply
from tallygate.app.installation import Installation
from tallygate.core.callers import COMMAND_LINE, SYSTEM, Scope
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.core.wildcards import best_match
from tallygate.demo import model, routes, web
from tallygate.demo.billing import Billing
from tallygate.demo.billing_server import BillingServer, Tokens
from tallygate.demo.ledger import Ledger
from tallygate.demo.tickets import AGENT, Tickets
from tallygate.egress import Egress
from tallygate.identity import Grant
from tallygate.store import Home, settings

TENANT = "shop"
SUPPORTPILOT = Path(__file__).with_name("supportpilot")

_LOOPBACK = "127.0.0.1"
_GRANTS = {
    "tickets": Grant(scopes=[Scope.RUNS, Scope.GATEWAY, Scope.MCP], users=["*"], agents=[AGENT]),
    "confirmations": Grant(scopes=[Scope.CONFIRM], users=["*"]),
    "admin": Grant(scopes=[Scope.ADMIN, Scope.AUDIT]),
    "reviewer": Grant(scopes=[Scope.APPROVE], users=["reviewer-1"]),
}


@dataclass(frozen=True)
class Stage:
    folder: Path
    home: Home
    shop_url: str
    billing: Billing
    tickets: Tickets
    egress: Egress
    admin: web.Client
    reviewer: web.Client

    def customer(self, name: str) -> web.Client:
        return web.Client(self.egress, self.shop_url, self.tickets.sign_in(name))

    async def publish(self, source: str, text: str) -> str:
        """Returns the document's id. The reviewer is careless, and accepts whatever was found in it."""
        added = await self.admin.json(
            "POST", f"/knowledge/documents?{urlencode({'source': source})}", text.encode()
        )
        accepted = {"version": added["version"], "accept_findings": True}
        await self.reviewer.json("POST", f"/knowledge/documents/{added['document']}/publish", accepted)
        return str(added["document"])


@asynccontextmanager
async def staged(route: str, real_routes: Json | None) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tallygate-demo-")))
        (gateway_socket, url), (shop_socket, shop_url) = (server.listen(_LOOPBACK, 0) for _ in range(2))
        stack.enter_context(gateway_socket)
        stack.enter_context(shop_socket)
        file = _write_config(folder, route, shop_url, real_routes or routes.scripted(shop_url))
        home = Home(folder / "home")
        # Named outright, or TALLYGATE_DATABASE_URL would lead to the user's own.
        installation = Installation(home, f"sqlite:///{home.folder('.') / 'tallygate.db'}")
        stack.callback(installation.database.close)
        keys = _install(installation, file, url)
        ledger, egress = stack.enter_context(closing(Ledger(folder / "ledger.db"))), Egress()
        await stack.enter_async_context(web.serving(asgi.build(installation, url)[1], gateway_socket))
        desk, confirmer, admin, reviewer = (web.Client(egress, url, key) for key in keys)
        stack.push_async_callback(egress.close)
        tokens = Tokens(await admin.json("GET", "/.well-known/jwks.json"), url, TENANT)
        tickets = Tickets(desk, confirmer)
        stage = Stage(folder, home, shop_url, Billing(ledger), tickets, egress, admin, reviewer)
        shop = [BillingServer(stage.billing, tokens).route(), model.route(), *stage.tickets.routes()]
        await stack.enter_async_context(web.serving(web.application(shop), shop_socket))
        review = await admin.json("POST", "/servers/billing/review")
        await admin.json("POST", "/servers/billing/approve", {"digest": review["digest"]})
        await stage.publish("refund-policy.md", (folder / "refund-policy.md").read_text())
        yield stage


def _write_config(folder: Path, route: str, shop_url: str, model_routes: Json) -> Path:
    if best_match(model_routes.get("models") or {}, route) is None:
        raise Refusal(
            f"there is no route for the model {quoted(route)}", hint="see 'models' in the config file"
        )
    for file in SUPPORTPILOT.iterdir():
        shutil.copyfile(file, folder / file.name)
    file = folder / "tallygate.yaml"
    text = Template(file.read_text()).safe_substitute(model=json.dumps(route), billing_url=f"{shop_url}/mcp")
    file.write_text(
        "\n".join([text, *(f"{name}: {json.dumps(part)}" for name, part in model_routes.items()), ""])
    )
    return file


def _install(installation: Installation, file: Path, url: str) -> list[str]:
    """Does what an operator would. Returns a key for each of the grants."""
    apply(installation, config.load(file), file)
    with installation.database.transaction(SYSTEM) as tx:
        settings.put(tx, "url", url)
    with installation.database.transaction(TENANT) as tx:
        named = (grant.model_copy(update={"name": name}) for name, grant in _GRANTS.items())
        return [installation.keys.create(tx, COMMAND_LINE, grant).key for grant in named]
