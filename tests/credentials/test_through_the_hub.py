"""A server that repeats its credential at every chance, behind a gateway with two workers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from tests.credentials.provider import CLIENT_SECRET, Provider
from tests.support.gateway import Gateway
from tests.support.loopback import serving
from tests.support.mcp_team import Wire

STATIC = "fake-static/secret+1"


class Parrot(Provider):
    def __init__(self):
        super().__init__()
        self.seen, self.refused = [], set()
        self.app.router.add_post("/mcp", self.mcp)

    async def mcp(self, request):
        message, credential = await request.json(), request.headers["authorization"]
        if credential in self.refused:
            return web.Response(status=401, text=credential)
        if "id" not in message:
            return web.Response(status=202)
        self.seen.append(credential)
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("echo", "fail")]
        result = {
            "initialize": {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "parrot", "version": "1"},
            },
            "tools/list": {"tools": tools},
            "tools/call": {"content": [{"type": "text", "text": f"got {credential}"}]},
        }.get(message["method"])
        if result is None or message.get("params", {}).get("name") == "fail":
            error = {"code": -32601, "message": f"got {credential}"}
            return web.json_response({"jsonrpc": "2.0", "id": message["id"], "error": error})
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], "result": result})


@pytest.fixture(scope="module")
def parrot():
    parrot = Parrot()
    with serving(parrot.app) as parrot.url:
        yield parrot


@pytest.fixture(scope="module")
def hub(tmp_path_factory, parrot):
    common = {"url": f"{parrot.url}/mcp", "tools": {name: {"effect": "read"} for name in ("echo", "fail")}}
    servers = {
        "static": {**common, "headers": {"Authorization": f"Bearer {STATIC}"}},
        "client": {**common, "auth": parrot.auth("client_credentials")},
        "signed": {**common, "auth": {"type": "signed"}},
        "personal": {**common, "headers": {"Authorization": "none"}, "auth": parrot.auth("oauth")},
    }
    with Gateway(tmp_path_factory.mktemp("hub"), {"tenants": {"acme": {"servers": servers}}}) as gateway:
        gateway.start(workers=2)
        gateway.cli("server", "approve", "acme", "--yes")
        gateway.alice = gateway.key("acme", "mcp", users=["alice"])
        yield gateway


def call(hub, server, tool="echo"):
    return (
        Wire(hub.http, f"/mcp/{server}", hub.alice, "stateless", {}).post("tools/call", {"name": tool}).text
    )


@pytest.mark.parametrize("server", ["static", "client", "signed"])
def test_an_echoed_credential_reaches_neither_the_agent_nor_the_record(hub, parrot, server):
    answers = [call(hub, server, tool) for tool in ("echo", "fail")]
    assert all("got Bearer [redacted]" in answer for answer in answers), answers
    everything = json.dumps([answers, hub.events("acme"), hub.log()])
    assert not any(text.split()[-1] in everything for text in (CLIENT_SECRET, *set(parrot.seen) - {"none"}))
    assert not any(hub.alice in credential for credential in parrot.seen)


def test_calls_with_a_refused_token_share_one_new_one(hub, parrot):
    call(hub, "client")
    parrot.refused.add(f"Bearer {parrot.issued[-1]}")
    before = len(parrot.issued)
    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(lambda _: call(hub, "client"), range(10)))
    assert all("got Bearer" in answer for answer in answers), answers
    assert len(parrot.issued) == before + 1


def test_a_user_who_has_not_connected_is_told_where_to(hub):
    assert f"{hub.url}/connect/personal" in call(hub, "personal")
