from concurrent.futures import ThreadPoolExecutor

import pytest

from tallygate import audit
from tests.actions.bank import RECONCILE, Bank, outcome, status
from tests.support.gateway import Gateway
from tests.support.waiting import eventually

CONTRACT = {"effect": "irreversible", "approval": "human", "once": ["order_id"]}


@pytest.mark.long
@pytest.mark.slow
def test_a_kill_at_each_durable_step(tmp_path, host, new_database):
    """One tenant stands at each step when the gateway is killed."""
    with Gateway(tmp_path, database_url=new_database()) as gateway, ThreadPoolExecutor() as pool:
        gateway.start(workers=2)
        shops = [Bank(gateway, host, CONTRACT | {"reconcile": RECONCILE}) for _ in range(5)]
        asked, approved, executed, reconciling, concluded = shops
        shops.append(intended := Bank(gateway, host, CONTRACT))
        pending = asked.call()
        for shop in shops[1:]:
            shop.approved()
        assert status(concluded.call()) == "ok"
        reconciling.faults, reconciling.lookups_work = ["lose"], False
        assert outcome(reconciling.call())["status"] == "outcome_unknown"
        intended.faults, executed.faults = ["hang"], ["book and hang"]
        for shop in (intended, executed):
            pool.submit(shop.call)
        eventually(lambda: not (intended.faults or executed.faults))

        gateway.kill()
        reconciling.lookups_work = True
        gateway.start(workers=2)

        # The agents try again at once, before any worker is known to be dead.
        retries = [pool.submit(shop.call) for shop in (intended, executed)]
        asked.answer(pending).raise_for_status()
        assert [status(shop.call()) for shop in (asked, approved, concluded)] == ["ok"] * 3
        assert {outcome(retry.result())["status"] for retry in retries} <= {"outcome_unknown", "succeeded"}
        eventually(lambda: not (executed.unknown() or reconciling.unknown()), seconds=30)
        [case] = eventually(lambda: [case for case in intended.unknown() if case["state"] == "needs_person"])
        assert not intended.ledger
        gateway.cli("operation", "resolve", intended.team.name, case["id"], "--did-not-happen")
        intended.approved()
        for shop in shops:
            assert not shop.call().get("isError")
            intents = {event["detail"].get("operation") for event in shop.team.events("tool.intent")}
            assert len(shop.ledger) == 1
            assert shop.ledger[0]["key"] in intents
            assert not shop.unknown()
            with gateway.installation.database.connect() as connection:
                assert audit.verify_store(connection, shop.team.name).ok
