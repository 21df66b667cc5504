import asyncio

import pytest

from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.core.errors import Refusal
from tallygate.store import Home


@pytest.mark.anyio
async def test_a_command_that_fails_stops_its_workers_jobs_before_it_cleans_up(tmp_path):
    installation = Installation(Home(tmp_path), f"sqlite:///{tmp_path}/test.db")
    worker, steps = Worker(installation, ""), []

    async def job():
        try:
            await asyncio.Event().wait()
        finally:
            steps.append("stopped")

    async def clean_up():
        steps.append("cleaned")

    async def command():
        async with worker.running(None):
            await asyncio.sleep(0)
            raise Refusal("no")

    worker.in_background(job)
    worker.at_exit(clean_up)
    with pytest.raises(Refusal):
        await command()
    installation.database.close()
    assert steps == ["stopped", "cleaned"]
