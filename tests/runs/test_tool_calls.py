"""How a call through the hub finds its run."""

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.runs.holder import Holder
from tests.support import needs
from tests.support.gateway import Gateway, bearer
from tests.support.provider import Call, Turn

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream):
    folder = tmp_path_factory.mktemp("tools")
    script = needs.node_program("mcp-server-filesystem")
    files = {"command": needs.node_program("node"), "args": [script, str(folder)]}
    files["tools"] = {"list_allowed_directories": {"effect": "read"}}
    with Gateway(folder, upstream.config() | {"tenants": {"acme": {"servers": {"files": files}}}}) as served:
        served.start().cli("server", "approve", "acme/files", "--yes")
        yield served


@pytest.fixture
def key(gateway):
    return Holder.of_key(gateway, tenant="acme")


async def call(holder, *metas, between=lambda http: None):
    """Makes a call for each `_meta`, in one session, and gives the run that each was recorded in."""
    gateway = holder.gateway
    async with (
        httpx2.AsyncClient(headers=bearer(holder.credential), trust_env=False) as http,
        Client(streamable_http_client(f"{gateway.url}/mcp/files", http_client=http), mode="legacy") as client,
    ):
        for meta in metas:
            await client.call_tool("list_allowed_directories", {}, meta=meta)
            between(http)
    events = gateway.events("acme", "tool.call")[-len(metas) :]
    return [(event.get("run"), event["outcome"]) for event in events]


async def test_a_call_joins_the_run_that_proposed_it(gateway, upstream, key):
    proposed = Call("list_allowed_directories", {})
    key.chat(upstream.script(Turn(calls=[proposed])), session_id="a-session")
    (run,) = key.runs()
    known = [{"claudecode/toolUseId": proposed.id}, {"sessionId": "a-session"}, {"callId": proposed.id}]
    unknown = [None, {"claudecode/toolUseId": "toolu_0"}, {"sessionId": "another"}, {"callId": ["\0"]}]
    assert await call(key, *known, *unknown) == [(run["id"], "ok")] * 3 + [(None, "ok")] * 4
    assert await call(Holder.of_key(gateway, tenant="acme"), *known) == [(None, "ok")] * 3
    assert len(key.report(run["id"])["tool_calls"]) == 3


async def test_a_session_outlasts_the_renewal_of_its_token(key):
    run = key.start()

    def renew(http):
        http.headers.update(bearer(run.post(f"/runs/{run.id}/renew").json()["token"]))

    assert await call(run, None, None, between=renew) == [(run.id, "ok")] * 2


async def test_a_run_calls_only_its_tools(key):
    child = key.start(tools=["files/read_text_file"]).start()
    assert await call(child, None) == [(child.id, "denied")]
