"""Closes the sessions and processes of credentials that have ended."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection, func, select

from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.identity.tables import keys
from tallygate.runs.tables import runs
from tallygate.store import Database
from tallygate.upstreams.mcp import Pool

ROUND_SECONDS = 2
_BATCH = 2000


async def close_ended(database: Database, pool: Pool) -> None:
    held = [(session, session.caller) for session in pool.sessions if session.caller and session.usable]
    for start in range(0, len(held), _BATCH):
        batch = held[start : start + _BATCH]
        ended = await database.read(partial(_ended, [caller for _, caller in batch]))
        for session, caller in batch:
            if caller.credential in ended or caller.key in ended:
                await pool.forget(session)


def _ended(callers: Sequence[Caller], connection: Connection) -> set[str]:
    """The ids of their keys, and of the runs whose tokens they hold, that will never work again."""
    now = clock.now()
    ended_keys = select(keys.c.id).where(
        keys.c.id.in_({caller.key for caller in callers if caller.key}),
        keys.c.revoked_at.is_not(None) | (keys.c.expires_at <= now),
    )
    ended_runs = select(runs.c.id).where(
        runs.c.tenant.in_({caller.tenant for caller in callers}),
        runs.c.id.in_({caller.credential for caller in callers if caller.holds_run_token}),
        func.coalesce(runs.c.ended_at, runs.c.expires_at) <= now,
    )
    return set(connection.scalars(ended_keys.union_all(ended_runs)))
