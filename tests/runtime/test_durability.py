import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy import delete, select, update

from tallygate import audit
from tallygate.core.callers import operator
from tallygate.runs import Lifecycle, NewRun
from tallygate.runtime import Desk
from tallygate.runtime.scheduler import MAX_RUNS_PER_TENANT
from tallygate.runtime.tables import events, hosted
from tallygate.store import Payloads
from tests.actions.bank import ORDER, RECONCILE
from tests.runtime.shop import DONE, REVIEWED, STEPS, Shop, calls, look, refund
from tests.support.gateway import Gateway
from tests.support.provider import Fault, Turn
from tests.support.waiting import eventually

#: Nothing but the runtime's own key keeps such a write from being made twice.
UNASKED = {"effect": "write", "approval": "never", "resource": ORDER}


def start_in_store(shop, count=1):
    installation = shop.gateway.installation
    payloads = Payloads(installation.database, installation.vault)
    desk = Desk(Lifecycle(installation.secrets, installation.vault), payloads)
    wanted = NewRun(agent="support", input="Refund it.", user="ann")
    with installation.database.transaction(shop.team.name) as tx:
        return [desk.start(tx, operator(tx.tenant), wanted).id for _ in range(count)]


def forget_last_event(shop, run):
    """As if the kill had come between the pipeline's commit and the runtime's."""
    with shop.gateway.installation.database.transaction(shop.team.name) as tx:
        last = tx.connection.scalar(select(hosted.c.length).where(hosted.c.id == run))
        tx.connection.execute(delete(events).where(events.c.run == run, events.c.number == last))
        tx.connection.execute(update(hosted).where(hosted.c.id == run).values(length=last - 1))


@pytest.mark.long
def test_runs_killed_at_each_step_finish_once(tmp_path_factory, host, upstream, postgres):
    """On both databases at once, since most of the time goes on noticing that a worker is dead."""
    folders = [tmp_path_factory.mktemp("kills") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(kill_and_finish, host, upstream), folders, [None, postgres.new_database()]))


def kill_and_finish(host, upstream, folder, database_url):
    with Gateway(folder, upstream.config(), database_url=database_url) as gateway:
        gateway.start()
        never = Fault(gate=threading.Event())

        def shop(*turns, contract=UNASKED, faults=()):
            made = Shop(
                gateway, host, upstream, turns or (look(), refund(), DONE), contract=contract, steps=STEPS
            )
            made.faults = list(faults)
            return made

        thinking = shop(never, look(), refund(), DONE)
        proposing = shop(look(), never, refund(), DONE)
        replying, reread, unlogged = (
            shop(look(), refund(), never, DONE),
            shop(look(), never, refund(), DONE),
            shop(look(), refund(), never, DONE),
        )
        asking = shop(contract=REVIEWED)
        sent = shop(contract=UNASKED | {"idempotency": {"deduplicates": True}}, faults=["hang"])
        booked = shop(contract=REVIEWED | {"reconcile": RECONCILE}, faults=["book and hang"])
        unknowable, queued = shop(faults=["book and hang"]), shop()
        asked = {thinking: 1, proposing: 2, reread: 2, replying: 3, unlogged: 3}
        runs = {each: each.start() for each in (*asked, asking, sent, booked, unknowable)}
        booked.decide(runs[booked])
        asking.reaches(runs[asking], "waiting")
        eventually(lambda: all(len(each.requests) == count for each, count in asked.items()))
        eventually(lambda: not any(each.faults for each in runs))

        gateway.kill()
        for each in (unlogged, reread, reread):
            forget_last_event(each, runs[each])
        [runs[queued]] = start_in_store(queued)
        gateway.start()

        asking.decide(runs[asking])
        handoff = unknowable.reaches(runs.pop(unknowable), "handed_off")["handoff"]
        assert (handoff["reason_code"], len(unknowable.ledger)) == ("outcome_unknown", 1)
        assert [handoff["review"]["operation_id"]] == [case["id"] for case in unknowable.unknown()]
        for each, run in runs.items():
            view = each.reaches(run, "completed", gateway.key(each.team.name, "runs", "admin"))
            assert [call[:2] for call in calls(view)] == [("bank/get_order", "ok"), ("bank/refund", "ok")]
            assert (len(each.ledger), len(each.team.events("run.reply"))) == (1, 1)
            with gateway.installation.database.connect() as connection:
                assert audit.verify_store(connection, each.team.name).ok
        assert "replayed" in [event["outcome"] for event in unlogged.team.events("tool.call")]
        assert "Traceback" not in gateway.log()


def test_a_tenant_gets_only_its_share_of_a_worker_and_none_while_it_waits(shop, gateway):
    gate = threading.Event()
    busy, other = shop(Fault(refund(), gate=gate), contract=REVIEWED), shop(Turn("Hello."))
    start_in_store(busy, MAX_RUNS_PER_TENANT + 2)
    eventually(lambda: len(busy.requests) >= MAX_RUNS_PER_TENANT)
    other.reaches(other.start(), "completed")
    assert len(busy.requests) == MAX_RUNS_PER_TENANT
    gate.set()

    def states():
        query = select(hosted.c.status, hosted.c.worker).where(hosted.c.tenant == busy.team.name)
        with gateway.installation.database.connect() as connection:
            return {tuple(row) for row in connection.execute(query)}

    eventually(lambda: states() == {("waiting", None)}, seconds=40)
