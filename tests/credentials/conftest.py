import pytest
from msgspec.structs import replace

from tallygate.app.credentials import broker_for
from tallygate.config.servers import Server
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, Actor, Caller
from tallygate.egress import Egress
from tallygate.registry import records, registration
from tests.credentials.provider import Provider
from tests.support.loopback import serving


class Team:
    """A tenant, with brokers that stand for workers: they share the database and nothing else."""

    def __init__(self, gateway, provider):
        self.gateway, self.provider, self.egress = gateway, provider, Egress()
        self.name = gateway.tenant(allow_networks=["127.0.0.1/32"])
        self.broker = self.another_worker()

    def another_worker(self):
        return broker_for(self.gateway.installation, self.egress)

    def server(self, auth, *, name="crm", declared=False, **settings):
        installation = self.gateway.installation
        spec = Server.model_validate({"url": f"{self.provider.url}/mcp", "auth": auth, **settings})
        with installation.database.transaction(self.name) as tx:
            if declared:
                registration.declare(tx, installation.vault, {name: spec}, self.gateway.folder)
            else:
                known = records.find(tx.connection, installation.vault, self.name, name)
                save = registration.replace if known else registration.register
                save(tx, installation.vault, COMMAND_LINE, name, spec)
            return records.get(tx.connection, installation.vault, self.name, name).server.target

    def key(self, user):
        return self.gateway.key(self.name, "mcp", "runs", users=[user])

    def caller(self, user="alice", **more):
        actor = Actor("service", "key_1")
        return replace(
            Caller(tenant=self.name, actor=actor, scopes=frozenset(), credential="key_1", user=user), **more
        )

    async def lease(self, target, user="alice", broker=None, **more):
        return await (broker or self.broker).lease(target, self.caller(user, **more), "tools/call", "refund")

    async def token(self, *arguments, **more):
        return (await self.lease(*arguments, **more)).headers["Authorization"].split()[1]


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.app) as provider.url:
        yield provider


@pytest.fixture
async def team(gateway, provider):
    team = Team(gateway, provider)
    yield team
    await team.egress.close()


@pytest.fixture
def later(monkeypatch):
    """Moves the clock of this process on by some seconds."""

    def move(seconds):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + seconds * clock.SECOND)

    return move
