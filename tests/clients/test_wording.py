"""What the commands for tools and servers say."""

import json

import pytest
from aiohttp import web

from tests.registry.upstream import tool
from tests.support.commands import Commands
from tests.support.loopback import serving


@pytest.mark.parametrize(("status", "cause"), [(404, "not an MCP endpoint"), (502, "it failed")])
def test_a_failing_gateway_is_not_taken_for_a_wrong_address(tmp_path, status, cause):
    async def answer(_):
        return web.Response(status=status, text="<html>")

    app = web.Application()
    app.router.add_post("/mcp", answer)
    with serving(app) as url:
        done = Commands(tmp_path).run("tool", "list", "--url", url, env={"TALLYGATE_KEY": "ak_any"})
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_review_shows_a_contract_as_it_can_be_pasted(tmp_path, upstreams):
    contract = {"effect": "write", "idempotency": {"argument": "key", "deduplicates": True}}
    server = {"url": upstreams.new(tools=[tool("save")]).url, "tools": {"save": contract}}
    commands = Commands(tmp_path, {"tenants": {"acme": {"servers": {"s": server}}}})
    shown = commands.run("server", "review", "acme/s").stdout.partition("  contract: ")[2]
    assert json.loads(shown.splitlines()[0])["idempotency"]["deduplicates"] is True
