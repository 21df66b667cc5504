"""Exports a checkpoint of each chain that has grown. One worker does a round, under a lease."""

import asyncio
from dataclasses import dataclass
from functools import partial

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, select

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.config.checkpoints import Checkpoints
from tallygate.core import clock, jsonio
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Conflict, Refusal
from tallygate.core.ids import new_id
from tallygate.egress import Egress
from tallygate.incident.checkpoints.destinations import Destination, destinations
from tallygate.incident.tables import exports
from tallygate.store import Database, Secrets, Transaction, settings

LOOK_SECONDS = 1
#: For one chain. After that, another worker takes its holder for dead.
LEASE_SECONDS = 300
RETRY_SECONDS = 60

_STATE = "checkpoint_export"


class Round(msgspec.Struct, frozen=True):
    """The latest one, and who is at work on the next."""

    ended_at: int = 0
    sent: int = 0
    #: By destination, or by `chain TENANT` for one that is broken.
    problems: dict[str, str] = {}
    #: When a round last left every destination up to date.
    complete_at: int = 0
    holder: str = ""
    held_until: int = 0

    def is_due(self, every: int, now: int) -> bool:
        pause = min(every, RETRY_SECONDS) if self.problems else every
        return now >= self.ended_at + pause * clock.SECOND and now >= self.held_until


def last_round(connection: Connection) -> Round:
    return msgspec.json.decode(settings.get(connection, _STATE) or "{}", type=Round)


@dataclass(frozen=True)
class Exporter:
    database: Database
    notary: audit.Notary
    secrets: Secrets
    egress: Egress

    async def when_due(self, wanted: Checkpoints) -> None:
        if (await self.database.read(last_round)).is_due(wanted.every, clock.now()):
            await self.round(wanted, only_if_due=True)

    async def round(self, wanted: Checkpoints, *, only_if_due: bool = False) -> Round | None:
        """None if it is another's turn."""
        holder, database = new_id("round"), self.database
        if not await database.write(SYSTEM, partial(_hold, holder, wanted.every if only_if_due else 0)):
            return None
        working, problems, sent = destinations(self.egress, wanted), dict[str, str](), 0
        for tenant in await asyncio.to_thread(self._chains):
            # One that is down is not waited for again in this round.
            healthy = [one for one in working if one.name not in problems]
            if behind := await database.read(partial(self._behind, tenant, healthy)):
                if not await database.write(SYSTEM, partial(_hold, holder, 0)):
                    return None
                sent += await self._export(tenant, behind, problems)
        return await database.write(SYSTEM, partial(_finish, sent, problems))

    async def _export(self, tenant: str, behind: list[Destination], problems: dict[str, str]) -> int:
        try:
            checkpoint = await asyncio.to_thread(self._sign, tenant)
        except Conflict as broken:
            problems[f"chain {tenant}"] = broken.message
            return 0
        # With its time, so that no name is ever written twice.
        path = f"{tenant}/{checkpoint.seq:012}-{clock.now()}.json"
        for destination in behind:
            try:
                await destination.put(path, jsonio.encode(checkpoint))
            except Refusal as failure:
                problems[destination.name] = failure.message
            else:
                await self.database.write(tenant, partial(_note, checkpoint, self._name(destination)))
        return sum(destination.name not in problems for destination in behind)

    def _chains(self) -> list[str]:
        with self.database.connect() as connection:
            return self.notary.chains(connection)

    def _behind(self, tenant: str, among: list[Destination], connection: Connection) -> list[Destination]:
        query = select(exports.c.destination).filter_by(tenant=tenant, seq=audit.length(connection, tenant))
        current = set(connection.scalars(query))
        return [one for one in among if self._name(one) not in current]

    def _sign(self, tenant: str) -> audit.Checkpoint:
        with self.database.connect() as connection:
            return self.notary.sign(connection, tenant)

    def _name(self, destination: Destination) -> str:
        """A webhook's address may be a secret."""
        return self.secrets.fingerprint(SYSTEM, destination.address.encode())


def _hold(holder: str, every: int, tx: Transaction) -> bool:
    state = last_round(tx.connection)
    if state.holder != holder and not state.is_due(every, tx.now):
        return False
    _store(tx, replace(state, holder=holder, held_until=tx.now + LEASE_SECONDS * clock.SECOND))
    return True


def _note(checkpoint: audit.Checkpoint, destination: str, tx: Transaction) -> None:
    tx.upsert(exports, tenant=tx.tenant, destination=destination, seq=checkpoint.seq, time=tx.now)


def _finish(sent: int, problems: dict[str, str], tx: Transaction) -> Round:
    for what, problem in problems.items():
        message = f"audit checkpoints were not exported ({what}): {problem}"
        raise_alert(tx, "checkpoint.failed", message, occasion=f"{what}/{tx.now // clock.HOUR}")
    done = Round(tx.now, sent, problems, last_round(tx.connection).complete_at if problems else tx.now)
    _store(tx, done)
    return done


def _store(tx: Transaction, state: Round) -> None:
    settings.put(tx, _STATE, jsonio.encode(state).decode())
