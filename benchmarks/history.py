"""Fills a store with the calls of a month, as a gateway that had served them would have left it."""

import asyncio
import random

from tallygate import audit
from tallygate.alerts.tables import bookmarks
from tallygate.budget import totals
from tallygate.budget.accounts import TENANT, Accounts
from tallygate.budget.tables import usage
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.ids import new_id
from tests.support.gateway import Gateway

BATCH, USERS, RUN_CALLS = 50_000, 2000, 1000
MODELS = ("gpt-5-mini", "claude-sonnet", "gpt-5", "claude-haiku", "text-embedding")
KEYS = ("Support agent", "Code review", "Nightly reports", "Search index")


def seed(gateway: Gateway, tenant: str, rows: int, run: str | None = None) -> None:
    """A month's usage rows, and an event for each. The last calls are `run`'s."""
    chance, start = random.Random(0), clock.now() - 30 * clock.DAY
    keys = [gateway.new_key(tenant, name=name).id for name in KEYS]
    for first in range(0, rows, BATCH):
        with gateway.installation.database.transaction(tenant) as tx:
            account, made = tx.part(Accounts)[TENANT], []
            for number in range(first, min(first + BATCH, rows)):
                moment, cost = start + 30 * clock.DAY * number // rows, chance.randrange(4 * 10**6)
                model, key = (names[int(chance.random() ** 2 * len(names))] for names in (MODELS, keys))
                call, within = new_id("call", moment), run if rows - number <= RUN_CALLS else None
                who = (key, f"user-{int(chance.random() ** 4 * USERS)}", None, within, None)
                used = (900, 0, 0, 0, 200, 0, 0, cost, False, 800, "ok", 200)
                made.append((tenant, call, moment, *who, "chat", model, "main", model, *used))
                if moment >= account.month_start:
                    account.spend(cost, moment)
                detail = {
                    "call": call,
                    "cost_nano": cost,
                    "model": model,
                    "provider": "main",
                    "payload": call,
                }
                outcome = "denied" if number % 500 == 0 else "ok"
                audit.record(
                    tx, Actor("agent", key), "model.call", outcome, resource=model, run=within, detail=detail
                )
            tx.insert(usage, made)
    with gateway.installation.database.transaction(tenant) as tx:
        tx.upsert(bookmarks, tenant=tenant, seq=audit.length(tx.connection, tenant))


def fold(gateway: Gateway) -> None:
    asyncio.run(totals.fold(gateway.installation.database))
