"""The official conformance suite, through the hub."""

import subprocess
from contextlib import contextmanager

import aiohttp
from aiohttp import web

from tests.hub.conformance_fixture import fixture
from tests.support import needs
from tests.support.gateway import Gateway, bearer
from tests.support.loopback import serving
from tests.support.mcp_http import hosting
from tests.support.mcp_team import McpTeam
from tests.support.offline import offline

#: A revision for the suite to speak, and whether the server behind the hub is stateless.
PAIRINGS = (("2026-07-28", True), ("2025-11-25", False), ("2025-11-25", True))


@contextmanager
def with_key(url, key):
    """The suite cannot send a key, so this relay adds one and changes nothing else."""

    async def relay(request):
        headers, body = [*request.headers.items(), *bearer(key).items()], await request.read()
        async with aiohttp.request(request.method, url, headers=headers, data=body or None) as reply:
            response = web.StreamResponse(status=reply.status, headers=reply.headers)
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
            return response

    app = web.Application()
    app.router.add_route("*", "/mcp", relay)
    with serving(app) as relay_url:
        yield f"{relay_url}/mcp"


@offline
def test_every_scored_server_scenario_passes(tmp_path):
    env = {"PATH": needs.NODE_PATH, "HOME": str(tmp_path)}
    with Gateway(tmp_path, {}) as gateway, hosting() as host:
        gateway.start()
        for revision, stateless in PAIRINGS:
            team = McpTeam(gateway, {"fixture": {"url": host.add(fixture(stateless)), "sampling": "client"}})
            with with_key(f"{gateway.url}/mcp/fixture", team.key) as url:
                command = [
                    needs.node_program("conformance"),
                    "server",
                    "--url",
                    url,
                    "--requirements",
                    revision,
                ]
                done = subprocess.run(
                    command, env=env, cwd=tmp_path, capture_output=True, text=True, check=False
                )
            assert done.returncode == 0, done.stdout[-6000:] + done.stderr + gateway.log()
            # The checks of headers are not scored, so the exit status does not speak for them.
            assert "✗ http-" not in done.stdout, done.stdout[-6000:]
        assert "Traceback" not in gateway.log()
