"""A new tenant with MCP servers, and two clients for it: the official one, and one that shows the wire."""

import asyncio
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager

import httpx2

from tallygate.app.credentials import broker_for
from tallygate.config.servers import Server
from tallygate.core.callers import COMMAND_LINE
from tallygate.egress import Egress
from tallygate.registry import records, registration, review
from tallygate.registry.acceptance import Acceptance
from tallygate.store import let_workers_catch_up
from tallygate.upstreams.mcp import read_definitions
from tests.support.gateway import PLAIN_HTTP, bearer
from tests.support.mcp_server import META, STATELESS

ERAS = ("stateless", "session")
#: True of any scripted tool: it may change its server's state, and reaches nothing beyond that.
SELF_CONTAINED = {"effect": "write", "approval": "never"}


class McpTeam:
    def __init__(self, gateway, servers, *, approve=True, **settings):
        """`servers` maps a name to its settings, as the config file would declare them.

        Where the settings have no `tools`, the review gives every tool the contract `SELF_CONTAINED`.
        """
        self.gateway = gateway
        self.name = gateway.tenant(**settings)
        self.key = gateway.key(self.name)
        self.declare(servers)
        if approve:
            self.approve(*servers)

    def declare(self, servers):
        installation = self.gateway.installation
        self._without_contracts = {name for name, settings in servers.items() if "tools" not in settings}
        specs = {name: Server(**settings) for name, settings in servers.items()}
        with installation.database.transaction(self.name) as tx:
            registration.declare(tx, installation.vault, specs, self.gateway.folder)

    def approve(self, *names):
        database, vault = self.gateway.installation.database, self.gateway.installation.vault
        for name in names:
            with database.connect() as connection:
                server = records.get(connection, vault, self.name, name).server
            with ThreadPoolExecutor(1) as own_loop:
                [definitions] = own_loop.submit(asyncio.run, self._read(server)).result()
            tools = [tool["name"] for tool in definitions.tools if name in self._without_contracts]
            accept = Acceptance(contracts=dict.fromkeys(tools, SELF_CONTAINED)) if tools else None
            with database.transaction(self.name) as tx:
                reading = review.take_reading(tx, vault, server, definitions)
                review.approve(tx, vault, COMMAND_LINE, name, reading, None, accept)

    def catch_up(self):
        let_workers_catch_up()

    def wire(self, path, era="stateless", *, key=None, capabilities=None, http=None):
        return Wire(http or self.gateway.http, path, key or self.key, era, capabilities or {})

    @asynccontextmanager
    async def client(self, path, era, **options):
        # Imported late: it takes half a second, which each `offline` test would pay again.
        import mcp
        from mcp.client.streamable_http import streamable_http_client

        async with httpx2.AsyncClient(headers=bearer(self.key), timeout=60, **PLAIN_HTTP) as http:
            transport = streamable_http_client(self.gateway.url + path, http_client=http)
            async with mcp.Client(
                transport, mode="auto" if era == "stateless" else "legacy", **options
            ) as client:
                yield client

    def events(self, action):
        return self.gateway.events(self.name, action)

    async def _read(self, server):
        egress = Egress()
        try:
            return await read_definitions(
                server.target, egress, broker_for(self.gateway.installation, egress)
            )
        finally:
            await egress.close()


class Wire:
    def __init__(self, http, path, key, era, capabilities):
        self.http, self.path, self.era = http, path, era
        self.headers = bearer(key) | {"accept": "application/json, text/event-stream"}
        self.meta, self._ids = {}, itertools.count(1)
        if era == "stateless":
            self.headers["mcp-protocol-version"] = STATELESS
            self.meta = {META + "protocolVersion": STATELESS, META + "clientCapabilities": capabilities}
        else:
            response = self.post(
                "initialize", {"protocolVersion": "2025-06-18", "capabilities": capabilities}
            )
            self.greeting = response.raise_for_status().json()["result"]
            self.headers["mcp-session-id"] = response.headers["mcp-session-id"]

    def build(self, method, params=None, headers=None):
        params = dict(params or {})
        routing = {}
        if self.meta:
            params["_meta"] = self.meta | params.get("_meta", {})
            subject = params.get("name", params.get("uri"))
            routing = {"mcp-method": method} | ({"mcp-name": subject} if isinstance(subject, str) else {})
        self.last_id = next(self._ids)
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        return {"json": message, "headers": self.headers | routing | (headers or {})}

    def post(self, method, params=None, headers=None):
        return self.http.post(self.path, **self.build(method, params, headers))

    def send(self, **message):
        """A notification or an answer."""
        return self.http.post(self.path, json={"jsonrpc": "2.0", **message}, headers=self.headers)

    def messages(self, method, params=None):
        with self.stream(method, params) as messages:
            return list(messages)

    @contextmanager
    def stream(self, method, params=None):
        with self.http.stream("POST", self.path, **self.build(method, params)) as response:
            yield _messages(response)

    @contextmanager
    def listen(self, *uris):
        """Gives the notices that follow."""
        if self.meta:
            wanted = {"toolsListChanged": True, "resourceSubscriptions": uris}
            with self.stream("subscriptions/listen", {"notifications": wanted}) as messages:
                assert next(messages)["method"] == "notifications/subscriptions/acknowledged"
                yield messages
            return
        for uri in uris:
            self.result("resources/subscribe", {"uri": uri})
        with self.http.stream("GET", self.path, headers=self.headers) as response:
            yield _messages(response)

    def result(self, method, params=None):
        answer = self.messages(method, params)[-1]
        assert "result" in answer, answer
        return answer["result"]

    def error(self, method, params=None):
        return self.messages(method, params)[-1]["error"]

    def names(self, kind="tools"):
        return [item["name"] for item in self.result(f"{kind}/list")[kind]]

    def call(self, name, **arguments):
        return self.result("tools/call", {"name": name, "arguments": arguments})


def _messages(response):
    if response.headers.get("content-type", "").startswith("text/event-stream"):
        yield from (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))
    elif body := response.read():
        yield json.loads(body)


def said(result):
    """The JSON in a result's text."""
    assert not result.get("isError"), result
    return json.loads(result["content"][0]["text"])


def refused(result):
    """The status and the reason of a call that gave no result."""
    assert result["isError"] is True
    outcome = result["_meta"]["tallygate/outcome"]
    return outcome["status"], *outcome["reason_codes"]
