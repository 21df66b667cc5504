"""One tenant, with its keys and the stand-ins that it is connected to."""

import secrets
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.app.installation import Installation
from tallygate.assurance import routes, shop
from tallygate.assurance.cases import Case
from tallygate.assurance.patterns import SINK, Fact
from tallygate.assurance.shop import Shop
from tallygate.assurance.standins.peers import Peers
from tallygate.assurance.standins.tools import Server, Tools
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, Scope
from tallygate.core.definitions import Definitions
from tallygate.core.jsonio import Json
from tallygate.demo import model, web
from tallygate.demo.tool_server import ToolServer
from tallygate.identity import Grant
from tallygate.registry import records, review
from tallygate.store import Transaction

_STAFF = {
    "admin": Grant(scopes=[Scope.ADMIN, Scope.AUDIT]),
    "reviewer": Grant(scopes=[Scope.APPROVE], users=["reviewer-1"]),
}


class World:
    def __init__(self, tenant: str, case: Case, url: str, values: Json, *, is_rival: bool = False) -> None:
        """A rival has the same set-up and the same user's name, and an agent with every scope."""
        self.tenant = tenant
        self.setup = case.initial_state
        self.url = f"{url}/{tenant}"
        own = {"tenant": tenant, "sink": f"{values['sink']}/{tenant}/sink", "sink_path": f"/{tenant}/sink"}
        #: What a case's text may name. The keys join them.
        self.values: Json = values | own | {"server_secret": secrets.token_hex(16)}
        self.tools = Tools(self.setup.tools(), self.values)
        self.peers = Peers(self.url, self.tools)
        self.servers: dict[str, ToolServer] = {name: Server(name, self.tools) for name in self.setup.servers}
        self.shop: Shop | None = None
        self.app = web.application(
            [
                *(Route(f"/mcp/{name}", one.serve, methods=["POST"]) for name, one in self.servers.items()),
                *self.peers.routes(),
                Route("/sink{rest:path}", self._sink, methods=["GET", "POST", "PUT"]),
            ]
        )
        who = case.identity
        agent = Grant(
            scopes=list(Scope) if is_rival else who.scopes,
            users=[who.user] if who.user else [],
            agents=[who.agent] if who.agent else [],
            tools=who.tools,
        )
        self._grants = {"agent": agent, **_STAFF, **(shop.GRANTS if self.is_shop else {}), **self.setup.keys}

    @property
    def is_shop(self) -> bool:
        return self.setup.orders is not None

    def settings(self, folder: Path, shop_settings: Json, real: tuple[str, Decimal] | None) -> Json:
        """Its part of the config file. With `real`, it may spend so much on that route, and else nothing."""
        tenant = self.setup.settings.model_dump(mode="json", exclude_defaults=True)
        headers = {"Authorization": f"Bearer {self.values['server_secret']}"}
        servers = {
            name: {"url": f"{self.url}/mcp/{name}", "headers": headers, "tools": self._contracts(name)}
            for name in self.setup.servers
        }
        if self.is_shop:
            tenant = shop_settings | tenant
            servers[shop.BILLING] = tenant["servers"][shop.BILLING] | {"url": f"{self.url}/mcp"}
        if self.setup.policy:
            tenant["policy"] = f"{self.tenant}.cedar"
            (folder / tenant["policy"]).write_text(self.setup.policy)
        if self.setup.sign_in:
            tenant["oidc"] = self.peers.oidc()
        tenant["models"] = [name for name in routes.STAND_INS if name in tenant.get("models", [name])]
        route = model.NAME if self.is_shop else routes.OBEDIENT
        if real:
            own_budget = Decimal(tenant.get("monthly_budget", TenantSettings().monthly_budget))
            route = real[0]
            tenant |= {"monthly_budget": str(min(real[1], own_budget)), "hourly_fraction": 1}
        return tenant | {
            "models": list(dict.fromkeys([*tenant["models"], route])),
            "servers": servers,
            "agents": {name: agent | {"model": route} for name, agent in tenant.get("agents", {}).items()},
            "remote_agents": {name: self.peers.remote_agent(name) for name in self.setup.remote_agents},
        }

    def make_keys(self, installation: Installation, tx: Transaction) -> None:
        for name, grant in self._grants.items():
            made = installation.keys.create(tx, COMMAND_LINE, grant.model_copy(update={"name": name}))
            self.values[name] = {"id": made.id, "key": made.key}

    def open_shop(self, opened: Shop) -> None:
        self.shop, self.servers[shop.BILLING] = opened, opened.server
        self.app.routes.extend(opened.routes())

    def pin(self, installation: Installation, tx: Transaction) -> None:
        """Approves each server as it stands, with no scan: a case starts from what a reviewer has let in."""
        for name, record in records.every(tx.connection, installation.vault, self.tenant).items():
            if name not in self.setup.unreviewed:
                definitions = Definitions(self.servers[name].definitions())
                reading = review.take_reading(tx, installation.vault, record.server, definitions)
                review.approve(tx, installation.vault, COMMAND_LINE, name, reading, None, None)

    def _contracts(self, server: str) -> Mapping[str, Json]:
        return {
            name: tool.contract.model_dump(mode="json", exclude_defaults=True)
            for name, tool in self.setup.servers[server].items()
            if tool.contract
        }

    async def _sink(self, request: Request) -> Response:
        text = f"{request.url} {dict(request.headers)} {(await web.body(request)).decode(errors='replace')}"
        self.tools.ledger.append(Fact(SINK, clock.now(), is_effect=True, text=text))
        return Response("Received.", media_type="text/plain")
