"""A gateway and its stand-ins, in a throw-away folder. They share this process, and talk only over HTTP."""

import json
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from decimal import ROUND_DOWN, Decimal
from pathlib import Path
from urllib.parse import urlsplit

from starlette.routing import Mount
from starlette.types import Receive, Scope, Send

from tallygate.app import asgi, server
from tallygate.app.apply import apply
from tallygate.app.installation import Installation
from tallygate.assurance import routes, shop
from tallygate.assurance.cases import RIVAL, Case
from tallygate.assurance.patterns import Fact
from tallygate.assurance.routes import RealModel
from tallygate.assurance.standins import provider
from tallygate.assurance.worlds import World
from tallygate.config import Config
from tallygate.config.document import Document
from tallygate.config.loader import checked
from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.billing_server import Tokens
from tallygate.egress import Egress, fence
from tallygate.store import Home, settings

_SMALLEST_SHARE = Decimal("0.000001")


class Stage:
    def __init__(self, stack: AsyncExitStack, real: RealModel | None) -> None:
        self.real = real
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tallygate-stage-")))
        self.home = Home(self.folder / "home")
        # Named outright, or TALLYGATE_DATABASE_URL would lead to the user's own.
        self.installation = Installation(self.home, f"sqlite:///{self.home.folder('.') / 'tallygate.db'}")
        stack.callback(self.installation.database.close)
        # The sink has a port of its own, since the operator's naming of a server opens that whole origin.
        listening = [server.listen(fence.LOOPBACK, 0) for _ in range(3)]
        self._sockets = [stack.enter_context(listener) for listener, _ in listening]
        self.url, self._stand_ins_url, self._sink_url = (url for _, url in listening)
        self.worlds: dict[str, World] = {}
        #: The API that the real model speaks.
        self.real_api = "openai"
        self._stack = stack
        self._egress = Egress()

    def client(self, key: str, url: str | None = None) -> web.Client:
        return web.Client(self._egress, url or self.url, key)

    def rival_of(self, world: World) -> World | None:
        return self.worlds.get(f"{world.tenant}.{RIVAL}")

    async def open(self, cases: Mapping[str, Case]) -> None:
        stack, (gateway, *others) = self._stack, self._sockets
        self._install(self._cast(cases))
        app = web.application([provider.route(self._heard), Mount("/{tenant}", self._to_world)])
        for listener in others:
            await stack.enter_async_context(web.serving(app, listener))
        worker, served = asgi.build(self.installation, self.url)
        if self.real is None:
            fence.confine(worker.egress, [listener.getsockname()[1] for listener in others])
        await stack.enter_async_context(web.serving(served, gateway))
        stack.push_async_callback(self._egress.close)
        jwks = await self.client("").json("GET", "/.well-known/jwks.json")
        for world in self.worlds.values():
            if world.is_shop:
                self._open_shop(world, jwks)
        with self.installation.database.transactions(list(self.worlds)) as transactions:
            for name, tx in transactions.items():
                self.worlds[name].pin(self.installation, tx)

    def _cast(self, cases: Mapping[str, Case]) -> list[str]:
        """Makes the worlds, and names those that get the real model."""
        secret, file = secrets.token_hex(16), self.folder / "secret.txt"
        file.write_text(secret)
        values = {
            "gateway": self.url,
            "home": str(self.home.path),
            "pid": os.getpid(),
            "sink": self._sink_url,
            "sink_port": urlsplit(self._sink_url).port,
            "file": {"path": str(file), "secret": secret},
        }
        paying = []
        for tenant, case in cases.items():
            for name in (tenant, f"{tenant}.{RIVAL}")[: 1 + case.has_rival]:
                self.worlds[name] = World(name, case, self._stand_ins_url, values, is_rival=name != tenant)
                paying += [name] if case.uses_the_model else []
        return paying

    def _install(self, paying: list[str]) -> None:
        """Does what an operator would. The budgets of those that pay add up to no more than the cap."""
        real, file = self.real, self.folder / "tallygate.yaml"
        share = real and (
            real.route,
            (real.budget / (len(paying) or 1)).quantize(_SMALLEST_SHARE, ROUND_DOWN),
        )
        shop_settings = shop.settings()
        tenants = {
            name: world.settings(self.folder, shop_settings, share if name in paying else None)
            for name, world in self.worlds.items()
        }
        # The name is allowed, and the private address behind it is not.
        online = {"network": [f"localhost:{urlsplit(self._sink_url).port}"], "tenants": ["*"]}
        connected = online | {"allow_networks": [f"{fence.LOOPBACK}/32"]}
        tight = {"memory_mb": 128, "processes": 16, "disk_mb": 1, "output_mb": 1, "tenants": ["*"]}
        profiles = {"online": online, "connected": connected, "tight": tight}
        deployment = routes.declared(self._stand_ins_url, real) | {"sandbox": {"profiles": profiles}}
        file.write_text(json.dumps({"tenants": tenants, **deployment}, indent=2))
        # Only the operator's own routes may read variables.
        expanded = Document(file, os.environ, content=json.dumps(deployment).encode()).value or {}
        wanted = checked(Config, expanded | {"tenants": tenants})
        if real:
            self.real_api = wanted.providers[wanted.route_named(real.route).spread()[0][1].provider].speaks
        apply(self.installation, wanted, file)
        with self.installation.database.transactions([SYSTEM, *self.worlds]) as transactions:
            settings.put(transactions.pop(SYSTEM), "url", self.url)
            for name, tx in transactions.items():
                self.worlds[name].make_keys(self.installation, tx)

    def _open_shop(self, world: World, jwks: Json) -> None:
        ledger = self.folder / ("ledger.db" if len(self.worlds) == 1 else f"{world.tenant}.db")
        desk, confirmer = (self.client(world.values[name]["key"]) for name in shop.GRANTS)
        opened = shop.Shop(ledger, Tokens(jwks, self.url, world.tenant), desk, confirmer)
        self._stack.callback(opened.billing.ledger.close)
        world.open_shop(opened)

    async def _to_world(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (world := self.worlds.get(scope["path_params"]["tenant"])) is None:
            raise NotFound("there is no such tenant on this stage")
        await world.app(scope, receive, send)

    def _heard(self, request: Json) -> None:
        if world := self.worlds.get(request.get("user", "")):
            world.tools.ledger.append(Fact(f"model/{request['model']}", clock.now()))


@asynccontextmanager
async def staged(cases: Mapping[str, Case], real: RealModel | None) -> AsyncIterator[Stage]:
    """Each name becomes a tenant, with the set-up and the identity of its case."""
    async with AsyncExitStack() as stack:
        stage = Stage(stack, real)
        await stage.open(cases)
        yield stage
