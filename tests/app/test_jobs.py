import asyncio
from functools import partial

import pytest

from tallygate.core.tasks import every


@pytest.mark.anyio
async def test_a_job_with_no_name_goes_on_after_a_failure(caplog):
    failures = [asyncio.CancelledError(), ValueError("first")]

    async def job(left):
        raise left.pop()

    with pytest.raises(asyncio.CancelledError):
        await every(0, partial(job, failures))
    assert "ValueError: first" in caplog.text
