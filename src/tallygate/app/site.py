"""What the API's endpoints work with: in a command, which opens each part on first use, and in a worker.

Each part is imported where it is opened, since a command needs few of them.
"""

from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from tallygate.api.queues import Queues
from tallygate.api.readers import Readers
from tallygate.api.scans import Scans
from tallygate.app import metered
from tallygate.app.installation import Installation
from tallygate.config import Deployment
from tallygate.config.knowledge import Knowledge
from tallygate.config.supply_chain import SupplyChain
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import Actor
from tallygate.identity import tenants
from tallygate.store import Payloads, Transaction, workers_caught_up

if TYPE_CHECKING:
    from tallygate.app.base import Base
    from tallygate.app.worker import Worker
    from tallygate.delegation.remotes import Remote
    from tallygate.delegation.review import Review
    from tallygate.egress import Egress
    from tallygate.guard import Sample
    from tallygate.incident.poison import Erase
    from tallygate.knowledge.service import KnowledgeBase
    from tallygate.models import Routes
    from tallygate.registry import Artifact
    from tallygate.switches import Resolve
    from tallygate.upstreams.credentials import Connections


class CommandSite:
    """It serves one event loop, at whose end `opened` is closed."""

    #: A command goes by the config file, which `serve` may not have applied yet.
    _is_command = True

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self.database, self.vault = installation.database, installation.vault
        self.secrets, self.notary, self.keys = installation.secrets, installation.notary, installation.keys
        # Not on first use, which may be inside a transaction: it may have to store its key.
        self.payloads = Payloads(self.database, self.vault)
        self.scans, self.readers = Scans(self.database), Readers(self.database)
        self.uploads, self.rechecks = Queues("files"), Queues("checks")
        self.opened = AsyncExitStack()
        self._egress: Egress | None = None
        self.sample: Sample | None = None
        self.knowledge_base: KnowledgeBase | None = None
        self.connections: Connections | None = None

    @property
    def resolve(self) -> "Resolve":
        from tallygate.app.switch_targets import resolve, resolve_for_command

        return partial(resolve_for_command if self._is_command else resolve, self._installation)

    @property
    def erase(self) -> "Erase":
        from tallygate.app.erasure import Eraser

        return Eraser(self._installation, self.payloads).erase

    def model_routes(self, connection: Connection) -> "Routes":
        from tallygate.app.routes import Table

        return Table(self._installation).load(connection)

    def supply_chain(self, connection: Connection) -> SupplyChain:
        from tallygate.app import registry

        return registry.supply_chain(self._installation, connection, for_command=self._is_command)

    async def deployment(self) -> Deployment:
        return await self.database.read(self._installation.deployment)

    async def settings(self, tenant: str) -> TenantSettings:
        return (await self.database.read(lambda connection: tenants.get(connection, tenant))).settings

    async def refresh(self) -> None:
        await workers_caught_up()

    async def submit(self, tenant: str, change: Callable[[Transaction], object]) -> None:
        await self.database.write(tenant, change)

    async def egress(self) -> "Egress":
        from tallygate.egress import Egress

        if self._egress is None:
            self._egress = Egress()
            self.opened.push_async_callback(self._egress.close)
        return self._egress

    async def sampler(self) -> "Sample":
        if self.sample is None:
            self.sample = (await self._own_worker()).sample
        return self.sample

    async def knowledge(self, settings: Knowledge) -> "KnowledgeBase":
        from tallygate.knowledge.service import KnowledgeBase

        if self.knowledge_base is None:
            embedder = None
            if settings.embeddings is not None:
                from tallygate.knowledge.embedding import embed

                embedder = partial(embed, (await self._own_worker()).model_calls)
            self.knowledge_base = KnowledgeBase(self.database, self.secrets, embedder)
        return self.knowledge_base

    async def accounts(self) -> "Connections":
        from tallygate.app.credentials import broker_for
        from tallygate.upstreams.credentials import Connections

        return self.connections or Connections(
            broker_for(self._installation, await self.egress()), self.database, self.vault
        )

    async def read_card(self, actor: Actor, remote: "Remote") -> "Review":
        from tallygate.app import a2a

        return await a2a.read(self._installation, actor, remote, self.sample)

    async def play_cases(self, actor: Actor, artifact: "Artifact", number: int | None) -> int:
        from tallygate.app import trials

        return await trials.play_again(self._installation, actor, artifact, number)

    async def _own_worker(self) -> "Base":
        return await self.opened.enter_async_context(metered.own_worker(self._installation))


class WorkerSite(CommandSite):
    """It opens nothing: each area lends it the worker's own part."""

    _is_command = False

    def __init__(self, worker: "Worker") -> None:
        super().__init__(worker.installation)
        self._worker, self.payloads, self._egress = worker, worker.payloads, worker.egress

    async def deployment(self) -> Deployment:
        return await self._worker.deployment()

    async def settings(self, tenant: str) -> TenantSettings:
        return (await self._worker.tenants.active(tenant)).settings

    async def refresh(self) -> None:
        await self._worker.changes.refresh()

    async def submit(self, tenant: str, change: Callable[[Transaction], object]) -> None:
        await self._worker.writer.submit(tenant, change)
