from collections import Counter

import pytest
from sqlalchemy import delete, select, update

from tallygate import audit
from tallygate.app.installation import Installation
from tallygate.budget import Call, Outcome, names, reports, settlement, totals
from tallygate.budget.tables import marks, usage
from tallygate.budget.tables import totals as kept
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import GATEWAY
from tallygate.core.ids import new_id
from tallygate.identity import tenants
from tallygate.store import Home

pytestmark = pytest.mark.anyio


@pytest.fixture
def database(tmp_path, new_database, monkeypatch):
    monkeypatch.setattr(totals, "MIN_FOLD", 0)
    monkeypatch.setattr(totals, "MAX_FOLD", 4)
    installation = Installation(Home(tmp_path), new_database() or f"sqlite:///{tmp_path}/db")
    with installation.database.transaction("acme") as tx:
        tenants.save(tx, installation.vault, GATEWAY, TenantSettings())
    yield installation.database
    installation.database.close()


def begin(database, minutes_ago, user="ann", run=None):
    started = clock.now() - minutes_ago * clock.MINUTE
    where = {"api": "chat", "route": "fast", "provider": "main", "model": "fast"}
    call = Call(
        id=new_id("call", started),
        tenant="acme",
        started=started,
        actor=GATEWAY,
        payers=[],
        user=user,
        run=run,
        **where,
    )
    with database.transaction("acme") as tx:
        settlement.open_hold(tx, "test", call, 10)
    return call


def end(database, call):
    with database.transaction("acme") as tx:
        settlement.settle(tx, call, 10, Outcome("ok", cost=10))
        audit.record(tx, GATEWAY, "tool.call", "denied", detail={"count": 2})


def sums(database):
    with database.connect() as connection:
        return totals.since(connection, "acme", 0)


def total(database, measure, name=""):
    found = [part for key, part in sums(database).items() if (key[0], key[2]) == (measure, name)]
    return sum(part.calls for part in found), sum(part.cost for part in found)


async def test_folding_changes_no_total_and_waits_for_a_long_call(database):
    slow = begin(database, 100)
    for minutes_ago in range(0, 300, 30):
        end(database, begin(database, minutes_ago))
    before = sums(database)
    await totals.fold(database)
    assert sums(database) == before
    end(database, slow)
    await totals.fold(database)
    assert [total(database, *which) for which in (["spend"], ["user", "ann"], ["refusals"])] == [
        (11, 110),
        (11, 110),
        (22, 0),
    ]


async def test_an_erased_user_leaves_the_totals_and_their_spend_stays(database):
    end(database, begin(database, 5))
    await totals.fold(database)
    with database.transaction("acme") as tx:
        totals.erase(tx, "ann")
    assert (total(database, "user", "ann"), total(database, "model", "fast")) == ((0, 0), (1, 10))


async def test_a_breakdown_by_months_agrees_with_the_rows(database):
    for user in ("ann", "ann", "ann", "ann", "bob", "bob", "eve", None, None):
        end(database, begin(database, 5, user))
    await totals.fold(database)
    end(database, begin(database, 0, "ann"))
    with database.transaction("acme") as tx:
        tx.connection.execute(update(usage).filter_by(user="eve").values(user=None))
        totals.erase(tx, "eve")
    month, _ = clock.month_bounds(clock.now() // clock.DAY - 1)
    with database.connect() as connection:
        for by in sorted(totals.KEPT):
            folded, scanned = (reports.shares(connection, "acme", by, start) for start in (month, month - 1))
            assert folded == scanned
        assert [(share.name, share.calls) for share in folded] == [("ann", 5), (None, 3), ("bob", 2)]


async def test_a_breakdown_by_run_agrees_with_the_rows(database):
    month, _ = clock.month_bounds(clock.now() // clock.DAY - 1)
    end(database, begin(database, (clock.now() - month) // clock.MINUTE + 5, run="a"))
    for run in ("a", "a", "a", "b", None):
        end(database, begin(database, 5, run=run))
    await totals.fold(database)
    for run in ("a", None):
        end(database, begin(database, 0, run=run))
    with database.connect() as connection:
        folded, scanned = (reports.shares(connection, "acme", "run", start) for start in (month, month - 1))
    assert folded == scanned
    assert [(share.name, share.calls) for share in folded] == [("a", 4), (None, 2), ("b", 1)]


@pytest.mark.parametrize("calls", [1, 4, 5])
async def test_a_name_leaves_every_row_in_batches(database, monkeypatch, calls):
    monkeypatch.setattr(names, "BATCH", 2)
    for user in ["ann", "bob"] * calls:
        end(database, begin(database, 20, user))
    slow = begin(database, 10)
    end(database, begin(database, 5))
    await totals.fold(database)
    rows = names.Unnaming("acme", "ann")
    while await database.read(rows.find_batch):
        await database.write("acme", lambda tx: rows.drop_batch(tx, GATEWAY, "hash"))
    end(database, slow)
    await totals.fold(database)
    assert await database.write("acme", rows.finish) == calls + 2
    with database.connect() as connection:
        assert Counter(connection.scalars(select(usage.c.user))) == {"bob": calls, None: calls + 2}
        assert sum("usage.unname" in line for _, line in audit.lines(connection, "acme")) == calls // 2
    assert (total(database, "user", "ann"), total(database, "spend")[0]) == ((0, 0), 2 * calls + 2)


async def test_a_breakdown_reads_the_rows_where_an_older_release_kept_no_total(database):
    end(database, begin(database, 5))
    await totals.fold(database)
    with database.transaction("acme") as tx:
        tx.connection.execute(delete(kept).filter_by(measure="route"))
        assert [(s.name, s.calls) for s in reports.shares(tx.connection, "acme", "route", 0)] == [("fast", 1)]


async def test_calls_that_were_too_new_to_fold_are_folded_with_no_further_event(database, monkeypatch):
    end(database, call := begin(database, 0))
    await totals.fold(database)
    monkeypatch.setattr(totals, "SETTLING", -clock.SECOND)
    await totals.fold(database)
    with database.connect() as connection:
        assert connection.scalar(select(marks.c.call).filter_by(tenant="acme")) == call.id
