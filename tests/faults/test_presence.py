"""A worker beats only while it is busy, so a silent one is not always a dead one."""

import pytest

from tallygate.budget.tables import holds
from tallygate.core.callers import SYSTEM
from tallygate.store import Writer
from tallygate.store.owed import Owed
from tallygate.store.presence import MISSED_BEATS, Presence, Work
from tallygate.store.tables import heartbeats
from tests.support.gateway import Gateway

ROUNDS = MISSED_BEATS + 1


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("open_calls", "dead"),
    [
        pytest.param([None] * MISSED_BEATS + ["call_1"], False, id="idle, and then busy"),
        pytest.param([f"call_{n}" for n in range(ROUNDS)], False, id="busy between its own rounds"),
        pytest.param(["call_1"] * ROUNDS, True, id="dead"),
    ],
)
async def test_only_work_that_stays_open_with_no_beat_is_taken_over(tmp_path, open_calls, dead):
    taken = []

    async def take_over(worker):
        taken.append(worker)

    with Gateway(tmp_path) as gateway:
        database = gateway.installation.database
        await database.write(SYSTEM, lambda tx: tx.upsert(heartbeats, id="other", beat=1))
        async with Writer(database) as writer:
            presence = Presence(database, writer)
            presence.kinds.append(Work(holds.c.worker, Owed(writer), take_over))
            for call in open_calls:
                with database.transaction(SYSTEM) as tx:
                    tx.connection.execute(holds.delete())
                    tx.insert(holds, [(call, "other", 1, "{}")] if call else [])
                await presence.round()
    assert taken == ["other"] * dead
