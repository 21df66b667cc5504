"""Fills a store with the calls of a month, as a gateway that had served them would have left it."""

import asyncio
import random
from functools import cache

from tallygate import audit
from tallygate.alerts.tables import bookmarks
from tallygate.budget import totals
from tallygate.budget.accounts import TENANT, Accounts
from tallygate.budget.tables import usage
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.ids import new_id
from tallygate.store import Transaction
from tests.support.gateway import Gateway

BATCH, USERS, RUN_CALLS = 10_000, 2000, 1000
MODELS = ("gpt-5-mini", "claude-sonnet", "gpt-5", "claude-haiku", "text-embedding")
KEYS = ("Support agent", "Code review", "Nightly reports", "Search index")
AGENTS = (None, "support", "reviewer", None)
#: Calls are drawn once and then repeated, since drawing one costs as much as writing it.
DRAWN = 10_007
MONTH = 30 * clock.DAY


@cache
def _drawn(users: int) -> list[tuple[int, str, str, int]]:
    """The number of its key, its user, its model and its cost."""
    chance = random.Random(0)
    return [
        (
            int(chance.random() ** 2 * len(KEYS)),
            f"user-{int(chance.random() ** 4 * users)}",
            MODELS[int(chance.random() ** 2 * len(MODELS))],
            chance.randrange(4 * 10**6),
        )
        for _ in range(DRAWN)
    ]


def seed(gateway: Gateway, tenant: str, rows: int, run: str | None = None, users: int = USERS) -> None:
    """A month's usage rows, and an event for each. The last calls are `run`'s."""
    database, start = gateway.installation.database, clock.now() - MONTH
    actors = [Actor("agent", gateway.new_key(tenant, name=name).id) for name in KEYS]
    drawn = _drawn(users)

    def write(tx: Transaction, numbers: range) -> None:
        account, made = tx.part(Accounts)[TENANT], []
        for number in numbers:
            key, user, model, cost = drawn[number % DRAWN]
            moment, actor = start + MONTH * number // rows, actors[key]
            call, within = new_id("call", moment), run if rows - number <= RUN_CALLS else None
            who = (actor.id, user, AGENTS[key], within, None)
            used = (900, 0, 0, 0, 200, 0, 0, cost, False, 800, "ok", 200)
            made.append((tenant, call, moment, *who, "chat", model, "main", model, *used))
            if moment >= account.month_start:
                account.spend(cost, moment)
            detail = {"call": call, "cost_nano": cost, "model": model, "provider": "main", "payload": call}
            outcome = "ok" if number % 500 else "denied"
            audit.record(tx, actor, "model.call", outcome, resource=model, run=within, detail=detail)
        account.advance(tx.now)
        tx.insert(usage, made)

    for first in range(0, rows, BATCH):
        with database.transaction(tenant) as tx:
            write(tx, range(first, min(first + BATCH, rows)))
    with database.transaction(tenant) as tx:
        tx.upsert(bookmarks, tenant=tenant, seq=audit.length(tx.connection, tenant))


def fold(gateway: Gateway) -> None:
    asyncio.run(totals.fold(gateway.installation.database))
