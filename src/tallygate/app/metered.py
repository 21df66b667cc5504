"""Model calls that a review or a search makes for itself. They are metered, and charged to the tenant."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from tallygate.app.installation import Installation

if TYPE_CHECKING:
    from tallygate.app.base import Base
    from tallygate.guard import Sample


@asynccontextmanager
async def own_worker(installation: Installation) -> AsyncIterator["Base"]:
    """For a command, which has no worker: it runs the part of one that calls models."""
    from tallygate.app import base
    from tallygate.app.worker import Worker

    worker = Worker(installation, "")
    parts = base.assemble(worker)
    async with worker.running(None):
        yield parts


@asynccontextmanager
async def sampler(installation: Installation, running: "Sample | None") -> AsyncIterator["Sample"]:
    """`running` is the serving worker's, if there is one."""
    if running:
        yield running
    else:
        async with own_worker(installation) as parts:
            yield parts.sample
