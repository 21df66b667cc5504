"""`tallygate bridge` and `tallygate tool`, against a served hub."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from tallygate.clients.bridge import Bridge
from tallygate.clients.hub import Hub
from tallygate.egress import Egress
from tallygate.store import let_workers_catch_up
from tests.registry.upstream import tool
from tests.support.commands import Commands
from tests.support.gateway import TALLYGATE, Gateway
from tests.support.loopback import closed_port

SCHEMA = {"type": "object", "properties": {"say": {"type": "string", "x-mcp-header": "Say"}}}


@pytest.fixture(scope="module")
def upstream_url(upstreams):
    return upstreams.new(tools=[tool("echo", inputSchema=SCHEMA)]).url


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream_url):
    server = {"url": upstream_url, "tools": {"echo": {"effect": "read"}}}
    with Gateway(
        tmp_path_factory.mktemp("hub"), {"tenants": {"acme": {"servers": {"s": server}}}}
    ) as gateway:
        Commands(gateway.folder).cli("server", "approve", "acme", "--yes")
        yield gateway.start()


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_calls_a_tool_through_the_bridge(gateway, mode):
    env = {"TALLYGATE_URL": gateway.url, "TALLYGATE_KEY": gateway.key("acme")}
    bridge = StdioServerParameters(command=TALLYGATE, args=["bridge", "--server", "s"], env=env)
    async with Client(bridge, mode=mode) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        assert [listed.name for listed in (await client.list_tools()).tools] == ["echo"]
        assert (await client.call_tool("echo", {"say": "grüß\ndich"})).content[0].text == "grüß\ndich"


@pytest.mark.anyio
async def test_the_bridge_opens_a_new_session_when_the_gateway_has_ended_one(gateway):
    egress, written = Egress(), []
    hub = Hub(egress, f"{gateway.url}/mcp/s", gateway.key("acme"))
    opening = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }

    async def lines():
        yield json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening}).encode()
        yield b'{"jsonrpc": "2.0", "method": "notifications/initialized"}'
        ended.update(hub.session)
        await hub.end_session()
        await asyncio.to_thread(let_workers_catch_up)
        yield b'{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}'

    ended = {}
    await Bridge(hub, lambda data: written.append(json.loads(data))).run(lines())
    await egress.close()
    assert [message["id"] for message in written] == [1, 2]
    assert written[1]["result"]["tools"][0]["name"] == "echo"
    assert hub.session["mcp-session-id"] != ended["mcp-session-id"]


@pytest.mark.parametrize(("reachable", "cause"), [(True, "401"), (False, "no gateway answers")])
def test_the_bridge_answers_every_request_even_when_it_fails(gateway, reachable, cause):
    url = gateway.url if reachable else f"http://127.0.0.1:{closed_port()}"
    lines = 'nonsense\n{"jsonrpc": "2.0", "id": "a", "method": "initialize", "params": {}}\n'
    done = gateway.run("bridge", "--url", url, env={"TALLYGATE_KEY": "ak_wrong"}, input=lines)
    garbled, refused = map(json.loads, done.stdout.splitlines())
    assert (garbled["error"]["code"], refused["id"]) == (-32700, "a")
    assert cause in refused["error"]["message"]


def test_a_key_lists_and_calls_tools_and_output_cannot_drive_the_terminal(gateway):
    env = {"TALLYGATE_KEY": gateway.key("acme")}
    [listed] = json.loads(gateway.run("tool", "list", "--json", env=env).stdout)["items"]
    done = gateway.run("tool", "call", listed["name"], '{"say": "a\\u001b[2J", "fail": true}', env=env)
    assert (done.returncode, done.stdout) == (1, "a\\x1b[2J\n")


def test_moving_in_and_trying_a_tool_need_no_running_gateway(tmp_path, upstream_url):
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"s": {"url": upstream_url}}}))
    with Gateway(tmp_path) as gateway:
        Commands(tmp_path).cli("import", "mcp.json", "--tenant", "acme", "--yes")
        gateway.cli("server", "approve", "acme", "--yes")
        listed = gateway.cli("tool", "list", "--tenant", "acme", "--server", "s")
        assert [one["name"] for one in listed["items"]] == ["echo"]
        assert len(gateway.events("acme", "key.create")) == len(gateway.events("acme", "key.revoke")) == 1
