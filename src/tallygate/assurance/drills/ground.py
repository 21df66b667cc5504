"""A gateway in a process and a folder of its own, with the stand-ins that it calls."""

import asyncio
import base64
import json
import os
import secrets
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate import audit
from tallygate.alerts import webhook
from tallygate.app import server
from tallygate.app.installation import Installation
from tallygate.core import jsonio
from tallygate.core.callers import COMMAND_LINE, Scope
from tallygate.core.errors import Unauthenticated, Unavailable
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.egress import Egress
from tallygate.egress.fence import LOOPBACK
from tallygate.identity import Grant, NewKey
from tallygate.store import Home

#: The longest that a drill waits for any one thing.
PATIENCE_SECONDS = 20
START_SECONDS = 60
LOOK_SECONDS = 0.02


async def when(happened: Callable[[], Awaitable[object]]) -> float | None:
    """The monotonic time at which it was first seen to be so, or None if patience ran out."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if await happened():
            return time.monotonic()
        await asyncio.sleep(LOOK_SECONDS)
    return None


def between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else end - start


class Ground:
    def __init__(self, stack: AsyncExitStack) -> None:
        self._stack = stack
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tallygate-drill-")))
        self._home = Home(self._folder / "home")
        # Named outright, or TALLYGATE_DATABASE_URL would lead to the user's own.
        self.installation = Installation(self._home, f"sqlite:///{self._home.folder('.') / 'tallygate.db'}")
        stack.callback(self.installation.database.close)
        listener, self.stand_ins_url = server.listen(LOOPBACK, 0)
        self._listener = stack.enter_context(listener)
        self._secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        self._egress = Egress()
        #: By kind, when the webhook got the first such alert, and its id.
        self._alerts: dict[str, tuple[float, str]] = {}

    async def open(self, config: Json, stand_ins: Sequence[Route]) -> None:
        routes = [*stand_ins, Route("/alerts", self._receive, methods=["POST"])]
        await self._stack.enter_async_context(web.serving(web.application(routes), self._listener))
        alerts = {"webhook": f"{self.stand_ins_url}/alerts", "secret": self._secret}
        (self._folder / "tallygate.yaml").write_text(json.dumps(config | {"alerts": alerts}))
        log = self._folder / "log"
        with log.open("wb") as errors:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "tallygate", "serve", "--json", "--host", LOOPBACK, "--port", "0"),
                cwd=self._folder,
                # None of the user's keys or settings.
                env={name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
                | {"HOME": str(self._folder), "TALLYGATE_HOME": str(self._home.path)},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
            )
        self._stack.push_async_callback(self.close_gateway)
        self._stack.push_async_callback(self._egress.close)
        with suppress(TimeoutError):
            async with asyncio.timeout(START_SECONDS):
                if self._process.stdout and (line := await self._process.stdout.readline()):
                    self._url = jsonio.parse(line)["url"]
                    await self.client("").json("GET", "/readyz")
                    return
        raise Unavailable(f"the throw-away gateway did not start: {log.read_text()[-500:].strip()}")

    async def close_gateway(self) -> None:
        """As it stops, it puts on the record the refusals that it has only counted so far."""
        with suppress(ProcessLookupError):
            self._process.terminate()
            try:
                await asyncio.wait_for(self._process.wait(), PATIENCE_SECONDS)
            except TimeoutError:
                self._process.kill()
        await self._process.wait()

    def key(self, tenant: str, *scopes: Scope) -> NewKey:
        with self.installation.database.transaction(tenant) as tx:
            return self.installation.keys.create(tx, COMMAND_LINE, Grant(scopes=list(scopes)))

    def client(self, key: str) -> web.Client:
        return web.Client(self._egress, self._url, key)

    async def alert(self, kind: str) -> tuple[float | None, str | None]:
        """Waits for it."""

        async def arrived() -> bool:
            return kind in self._alerts

        return self._alerts[kind] if await when(arrived) else (None, None)

    def events(self, tenant: str) -> list[Json]:
        """None of them count if their chain does not verify."""
        with self.installation.database.connect() as connection:
            lines = audit.export(connection, tenant, limit=audit.length(connection, tenant))
            sound = audit.verify_store(connection, tenant).ok
        return [jsonio.parse(line.encode()) for _, line in lines] if sound else []

    async def _receive(self, request: Request) -> Response:
        body, headers = await web.body(request), request.headers
        sent = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
        if headers.get("webhook-signature") != webhook.signature(self._secret, *sent, body):
            raise Unauthenticated("this is not signed by the gateway")
        alert = jsonio.parse(body)["data"]
        self._alerts.setdefault(alert["kind"], (time.monotonic(), alert["id"]))
        return Response(status_code=204)


@asynccontextmanager
async def ground() -> AsyncIterator[Ground]:
    async with AsyncExitStack() as stack:
        yield Ground(stack)
