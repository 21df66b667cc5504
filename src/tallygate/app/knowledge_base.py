"""The knowledge base outside a server, for the command line."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from functools import partial

from tallygate.app.installation import Installation
from tallygate.config.knowledge import Knowledge
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.guard import Guard
from tallygate.knowledge.service import KnowledgeBase


@asynccontextmanager
async def opened(installation: Installation, settings: Knowledge) -> AsyncIterator[KnowledgeBase]:
    """Embeddings are metered calls, so they need the part of a worker that makes those."""
    if settings.embeddings is None:
        yield KnowledgeBase(installation.database, installation.secrets, None)
        return
    from tallygate.app import approvals, flow, gate, identity, models, policy
    from tallygate.app.worker import Worker
    from tallygate.knowledge.embedding import embed
    from tallygate.models import sampling

    def sample(caller: Caller, route: str, params: Json) -> Awaitable[Json]:
        return sampling.sample(calls, caller, route, params)

    worker = Worker(installation, "")
    admission = identity.assemble(worker)
    controls = gate.Controls(
        policy.assemble(worker, admission),
        flow.assemble(worker, admission),
        Guard(sample),
        approvals.assemble(worker, admission),
    )
    calls = models.assemble(worker, admission, controls)
    async with worker.running(None):
        yield KnowledgeBase(installation.database, installation.secrets, partial(embed, calls))
