"""A line to the hub that lasts for one command, with a key and a gateway made for it if need be."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import uvicorn

from tallygate.api import keys as keys_api
from tallygate.app import server as serving
from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.cli import address, mode
from tallygate.cli.gateway import reach
from tallygate.clients.hub import Hub, endpoint
from tallygate.core.callers import Scope
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.egress import ANYWHERE, Egress
from tallygate.store import settings

#: The key is revoked when the command ends. This is for a command that is killed.
KEY_LIFETIME = "10m"
_PROBE_SECONDS = 2


@asynccontextmanager
async def hub_for(tenant: str | None, server: str | None, url: str | None) -> AsyncIterator[Hub]:
    async with AsyncExitStack() as stack:
        egress = Egress()
        stack.push_async_callback(egress.close)
        key = await stack.enter_async_context(_temporary_key(tenant)) if tenant else address.key()
        if key is None:
            raise Refusal("say whose tools to use", hint="pass --tenant, or set TALLYGATE_KEY")
        if not url and (api := mode.remote()):
            url = api.url
        base = address.checked(url) if url else await stack.enter_async_context(_local_gateway(egress))
        yield Hub(egress, endpoint(base, server), key)


@asynccontextmanager
async def _temporary_key(tenant: str) -> AsyncIterator[str]:
    gateway = reach(tenant)
    wanted = keys_api.KeyRequest(scopes=[Scope.MCP], name="tallygate tool", expires=KEY_LIFETIME)
    key = await asyncio.to_thread(gateway.ask, keys_api.create_key, wanted)
    try:
        yield key.key
    finally:
        await asyncio.to_thread(gateway.ask, keys_api.revoke_key, key.id)


@asynccontextmanager
async def _local_gateway(egress: Egress) -> AsyncIterator[str]:
    """The gateway that runs from this home, or else a worker in this process, on a loopback port."""
    installation = Installation()
    with installation.database.connect() as connection:
        url = settings.get(connection, "url")
    if url and await _answers(egress, url):
        yield url
        return
    from tallygate.app.asgi import build

    catch_up(installation, with_servers=True)
    listener, url = serving.listen("127.0.0.1", 0)
    _, app = build(installation, url)
    worker = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None, timeout_graceful_shutdown=1))
    running = asyncio.create_task(worker.serve([listener]))
    try:
        yield url
    finally:
        worker.should_exit = True
        await running


async def _answers(egress: Egress, url: str) -> bool:
    with (
        suppress(UpstreamFailed),
        await egress.request(
            "GET", f"{url}/healthz", reach=ANYWHERE, headers={}, timeout=_PROBE_SECONDS
        ) as reply,
    ):
        return reply.status == 200
    return False
