"""A served gateway with scripted upstreams, and the tenants that the gate plays off against each other."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass

from tallygate.core.callers import Scope
from tallygate.testing.cases import merged
from tests.a2a.plain import plain_agent
from tests.credentials.provider import Provider as OAuthProvider
from tests.registry.upstream import Upstreams
from tests.support.admin import Api
from tests.support.gateway import Gateway
from tests.support.loopback import serving
from tests.support.provider import provider


class Party(Api):
    """A new tenant, and a key of it that has every scope. All parties' users have the same name."""

    user = "ann"

    def __init__(self, world):
        self.world, self.gateway = world, world.gateway
        self.name = self.gateway.tenant(allow_networks=["127.0.0.1/32"], knowledge={})
        #: What a case's `make` leaves for its `request`.
        self.notes = {}
        made = self.gateway.new_key(self.name, *Scope, users=[self.user])
        self.key_id = made.id
        super().__init__(self.gateway, made.key)


@dataclass
class World:
    gateway: Gateway
    oauth: OAuthProvider
    upstreams: Upstreams
    agent_url: str

    def party(self):
        return Party(self)


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


@contextmanager
def served_world(folder, more=None, **options):
    """`more` adds to the config's providers and models."""
    oauth, upstreams = OAuthProvider(), Upstreams()
    with (
        provider() as models,
        serving(oauth.app) as oauth.url,
        serving(upstreams.app) as upstreams.url,
        serving(plain_agent()) as agent_url,
        Gateway(folder, merged(models.config(), more or {}), **options) as gateway,
    ):
        yield World(gateway.start(), oauth, upstreams, agent_url)
