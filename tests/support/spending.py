"""Puts a settled model call in a tenant's books, for tests that are about what is done with it."""

from tallygate.budget import Call, Outcome, Payer, settlement
from tallygate.core.callers import GATEWAY, Caps
from tallygate.core.ids import new_id
from tallygate.core.money import NANO


def spend(gateway, tenant, amount, *, route="fast", run=None):
    """Returns the call's id."""
    database, cost = gateway.installation.database, amount * NANO
    with database.transaction(tenant) as tx:
        call = Call(
            id=new_id("call"),
            tenant=tenant,
            started=tx.now,
            actor=GATEWAY,
            payers=[Payer("tenant", Caps())],
            run=run,
            api="chat",
            route=route,
            provider="main",
            model=route,
        )
        settlement.open_hold(tx, "test", call, cost)
        tx.flush()
        settlement.settle(tx, call, cost, Outcome("ok", cost=cost))
    return call.id
