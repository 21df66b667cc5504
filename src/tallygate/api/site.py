"""What endpoints work with. `app.site` has it for a worker, and for a command."""

from collections.abc import Callable
from typing import Protocol

from sqlalchemy import Connection

from tallygate.api.queues import Queues
from tallygate.api.readers import Readers
from tallygate.api.scans import Scans
from tallygate.audit import Notary
from tallygate.config import Deployment
from tallygate.config.knowledge import Knowledge
from tallygate.config.supply_chain import SupplyChain
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import Actor
from tallygate.delegation.remotes import Remote
from tallygate.delegation.review import Review
from tallygate.egress import Egress
from tallygate.guard import Sample
from tallygate.identity import Keys
from tallygate.incident.poison import Erase
from tallygate.knowledge.service import KnowledgeBase
from tallygate.models import Routes
from tallygate.registry import Artifact
from tallygate.store import Database, Payloads, Secrets, Transaction, Vault
from tallygate.switches import Resolve
from tallygate.upstreams.credentials import Connections


class Site(Protocol):
    database: Database
    vault: Vault
    secrets: Secrets
    notary: Notary
    keys: Keys
    payloads: Payloads
    scans: Scans
    readers: Readers
    uploads: Queues
    rechecks: Queues

    @property
    def resolve(self) -> Resolve: ...

    @property
    def erase(self) -> Erase: ...

    def model_routes(self, connection: Connection) -> Routes: ...

    def supply_chain(self, connection: Connection) -> SupplyChain: ...

    async def deployment(self) -> Deployment: ...

    async def settings(self, tenant: str) -> TenantSettings: ...

    async def refresh(self) -> None:
        """Lets what this caller does next meet the change that was just written."""

    async def submit(self, tenant: str, change: Callable[[Transaction], object]) -> None:
        """A small write that is made for every request."""

    async def egress(self) -> Egress: ...

    async def sampler(self) -> Sample: ...

    async def knowledge(self, settings: Knowledge) -> KnowledgeBase: ...

    async def accounts(self) -> Connections: ...

    async def read_card(self, actor: Actor, remote: Remote) -> Review: ...

    async def play_cases(self, actor: Actor, artifact: Artifact, number: int | None) -> int: ...
