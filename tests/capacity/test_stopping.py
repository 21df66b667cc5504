import asyncio
import select
import socket
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fastapi import Request

from tallygate.api import incident_response, keys, mounting, switches
from tallygate.api.access import requirements
from tallygate.api.endpoints import Call
from tallygate.core.callers import Scope
from tallygate.doors import turns
from tallygate.identity import Rejected
from tests.support.gateway import Gateway, bearer

pytestmark = pytest.mark.anyio

FLOOD, UNHINDERED = 50, turns.AT_ONCE // turns.API_WEIGHT


class Api:
    """The real routes' gates and lines, which nobody leaves while the database is behind."""

    def __init__(self):
        self.waiting_writes, self.revoked = 10**6, False
        self.turns = turns.Turns(lambda: self.waiting_writes)
        routes = mounting.router(self, None, keys.routes, switches.routes, incident_response.routes).routes
        self.gates = {route.name: requirements(route)[0] for route in routes}

    async def admit(self, headers, scope):
        if self.revoked:
            raise Rejected("this key is revoked")
        return SimpleNamespace(tenant="acme", scopes={Scope.ADMIN})

    async def wait_turn(self, caller, kind):
        return await self.turns.wait_apart(caller.tenant, kind)

    def call(self, name):
        return asyncio.create_task(self.gates[name](Request({"type": "http", "headers": []})))


@pytest.mark.parametrize("name", ["stop", "revoke_key", "contain_incident", "revoke_credentials"])
async def test_a_stop_passes_an_admin_keys_flood_and_ends_what_waits(monkeypatch, name):
    monkeypatch.setattr(turns, "_MIN_TURNS_PER_SECOND", 0)
    api = Api()
    flood = [api.call("create_key") for _ in range(FLOOD)]
    async with asyncio.timeout(10):
        await api.call(name)
    api.waiting_writes, api.revoked = 0, True
    answers = await asyncio.gather(*flood, return_exceptions=True)
    assert sum(isinstance(answer, Rejected) for answer in answers) == FLOOD - UNHINDERED


async def test_a_change_waits_for_the_workers_without_a_thread(monkeypatch):
    async def write(tenant, change):
        return tenant

    monkeypatch.delattr(asyncio, "to_thread")
    call = Call(SimpleNamespace(database=SimpleNamespace(write=write)), SimpleNamespace(tenant="acme"))
    assert await call.commit(None) == "acme"


@pytest.mark.long
def test_requests_in_line_at_a_door_are_refused_once_their_key_is_revoked(tmp_path):
    with Gateway(tmp_path, {}) as gateway, ExitStack() as stack:
        team = gateway.start().tenant()
        flooder, admin = gateway.new_key(team), bearer(gateway.key(team, "admin"))
        assert gateway.http.get("/keys", headers=admin).is_success
        assert gateway.http.get("/v1/models", headers=bearer(gateway.key(gateway.tenant()))).is_success
        host, port = gateway.http.base_url.host, gateway.http.base_url.port
        # No body follows, so only a refusal can be answered.
        head = f"POST /v1/chat/completions HTTP/1.1\r\nhost: {host}\r\ncontent-length: {2**20}\r\n"
        flood = [stack.enter_context(socket.create_connection((host, port))) for _ in range(200)]
        for connection in flood:
            connection.sendall(f"{head}authorization: Bearer {flooder.key}\r\n\r\n".encode())
        assert not select.select(flood, [], [], 0.5)[0]
        assert gateway.http.delete(f"/keys/{flooder.id}", headers=admin).is_success
        answered, _, _ = select.select(flood, [], [], 10)
        assert {connection.recv(12) for connection in answered} == {b"HTTP/1.1 401"}
