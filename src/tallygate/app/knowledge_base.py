"""The knowledge base outside a server, for the command line."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from tallygate.app.installation import Installation
from tallygate.config.knowledge import Knowledge
from tallygate.knowledge.service import KnowledgeBase


@asynccontextmanager
async def opened(installation: Installation, settings: Knowledge) -> AsyncIterator[KnowledgeBase]:
    """Embeddings are metered calls, so they need the part of a worker that makes those."""
    if settings.embeddings is None:
        yield KnowledgeBase(installation.database, installation.secrets, None)
        return
    from tallygate.app import base
    from tallygate.app.worker import Worker
    from tallygate.knowledge.embedding import embed

    worker = Worker(installation, "")
    calls = base.assemble(worker).model_calls
    async with worker.running(None):
        yield KnowledgeBase(installation.database, installation.secrets, partial(embed, calls))
