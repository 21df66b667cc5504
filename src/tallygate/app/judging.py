"""Lets a review ask a tenant's judge. The calls are metered, and charged to that tenant."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tallygate.app.installation import Installation
from tallygate.guard import Sample


@asynccontextmanager
async def sampler(installation: Installation, running: Sample | None) -> AsyncIterator[Sample]:
    """A command has no `running` worker, so it starts the part of one that calls models."""
    if running:
        yield running
        return
    from tallygate.app import base
    from tallygate.app.worker import Worker

    worker = Worker(installation, "")
    sample = base.assemble(worker).sample
    async with worker.running(None):
        yield sample
