"""What was written while the clock ran ahead must not stop the gateway once it is put right."""

import pytest

from tallygate import budget
from tallygate.core import clock
from tallygate.core.callers import SYSTEM, Caps
from tallygate.operations import Operation, State
from tallygate.operations import records as operations
from tallygate.runtime import records as runs
from tallygate.runtime.tables import hosted
from tests.support.gateway import Gateway

STEP = 2 * clock.HOUR


@pytest.fixture
def tx(tmp_path, new_database):
    with (
        Gateway(tmp_path, database_url=new_database()) as gateway,
        gateway.installation.database.transaction(SYSTEM) as tx,
    ):
        yield tx


def test_a_rate_bucket_is_at_worst_empty(tx):
    def turn():
        return budget.take_turn(
            tx, [budget.Payer("tenant", Caps(requests_per_minute=60))], budget.Traffic.TOOL
        )

    assert turn() is None
    tx.now -= STEP
    assert turn().retry_after == 1
    tx.now += clock.SECOND
    assert turn() is None


def test_a_queued_run_is_taken_up(tx):
    row = runs.Row("run_1", SYSTEM, None, "clerk", 1, tx.now + clock.DAY)
    tx.insert(hosted, [row])
    runs.save(tx, row, clock.MINUTE)
    assert (runs.due(tx.connection, tx.now, 10), runs.claim(row.id, "worker", tx)) == ({}, None)
    tx.now -= STEP
    assert runs.due(tx.connection, tx.now, 10) == {SYSTEM: [row.id]}
    assert runs.claim(row.id, "worker", tx).worker == "worker"


def test_a_lost_write_is_looked_into(tx):
    lost = Operation(
        "op_1",
        SYSTEM,
        "bank/pay",
        "ann",
        "key",
        None,
        "hash",
        State.UNKNOWN.value,
        tx.now,
        None,
        tx.now + 1,
        0,
        "",
    )
    operations.begin(tx, lost, [])
    assert operations.due(tx.connection, tx.now, 10, []) == []
    assert operations.due(tx.connection, tx.now - STEP, 10, []) == [lost]
