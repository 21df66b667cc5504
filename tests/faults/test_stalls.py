"""A database that answers nothing is refused in one wait, whatever a request does with it."""

import asyncio
import threading
from contextlib import closing
from types import SimpleNamespace as Stub

import pytest

from tallygate.actions.judgement import Stop, Visit
from tallygate.actions.waiting import Waiting
from tallygate.core import clock
from tallygate.core.errors import Unavailable
from tallygate.operations import Obstacle, Prior, State, records
from tallygate.store import Changes, Database, Writer, changes, database

pytestmark = pytest.mark.anyio


@pytest.fixture
def store(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'db'}")) as opened:
        yield opened


async def test_changes_that_cannot_begin_are_refused_never_made_and_keep_no_read_waiting(store, monkeypatch):
    made = []
    with store.transaction("acme"):
        with monkeypatch.context() as patch:
            patch.setattr(database, "PATIENCE", 0.2)
            waiting = (store.write("acme", made.append) for _ in range(10))
            answers = await asyncio.gather(*waiting, return_exceptions=True)
        assert await store.read(lambda connection: "read") == "read"
    await store.write("acme", lambda tx: None)
    assert ({type(answer) for answer in answers}, made) == ({Unavailable}, [])


async def test_a_change_that_has_begun_may_take_long(store, monkeypatch):
    await store.write("acme", lambda tx: None)
    monkeypatch.setattr(database, "PATIENCE", 1)
    assert await store.write("acme", lambda tx: threading.Event().wait(1.2)) is False


async def test_after_a_failed_poll_a_request_does_not_wait_out_the_next(store, monkeypatch):
    answers = asyncio.Queue()

    async def read(query):
        if await answers.get() == "nothing":
            raise database.outage()
        return []

    monkeypatch.setattr(store, "read", read)
    monkeypatch.setattr(changes, "SECOND_CHANCE_SECONDS", 0.05)
    polls = Changes(store)
    answers.put_nowait("nothing")
    for _ in range(2):
        with pytest.raises(Unavailable):
            await polls.refresh()
    answers.put_nowait("rows")
    await asyncio.sleep(0.01)
    assert polls.trusted_until


async def test_a_duplicate_stops_waiting_for_an_outcome_that_cannot_be_written(store, monkeypatch):
    running = Stub(tenant="acme", id="op_1", state=State.DISPATCHED)
    monkeypatch.setattr(records, "get", lambda connection, **_: running)

    def overfill(tx):
        tx.connection.exec_driver_sql("PRAGMA max_page_count=1")
        tx.connection.exec_driver_sql("CREATE TABLE more (x)")

    async with Writer(store) as writer:
        stop, visit = Stop(prior=Prior(Obstacle.RUNNING, running)), Visit("call_1", clock.now())
        waiting = Waiting(store, writer, None).for_change(None, stop, visit)
        answers = await asyncio.gather(waiting, writer.submit("acme", overfill), return_exceptions=True)
    assert [type(answer) for answer in answers] == [Unavailable, Unavailable]
