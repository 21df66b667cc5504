"""Finds the run of a request that came with no run token."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, select

from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden
from tallygate.core.ids import new_id
from tallygate.runs import records
from tallygate.runs.records import Run, Terms
from tallygate.runs.sightings import Sightings
from tallygate.runs.tables import proposals
from tallygate.store import Cached, Changes, Secrets, Transaction

#: Of one reply's tool calls, this many lead back to their run.
MAX_PROPOSALS = 256

_PROPOSER = select(proposals.c.run).where(
    proposals.c.id == bindparam("id"), proposals.c.expires_at > bindparam("now")
)


class Runs:
    def __init__(self, changes: Changes, secrets: Secrets) -> None:
        self._database = changes.database
        self._secrets = secrets
        self._stored: Cached[tuple[str, str], Run | None] = Cached(changes, _find, records.TOPIC)
        #: Unlike `_stored`, this also has an answer at hand for a session that is not stored yet.
        self._ended: Cached[tuple[str, str], bool] = Cached(changes, _has_ended, records.TOPIC)

    async def named(self, caller: Caller, run_id: str) -> Caller:
        """The caller inside a run that it names by id."""
        if caller.run == run_id:
            return caller
        run = await self._stored.get((caller.tenant, run_id))
        if run is None or caller.holds_run_token or not run.belongs_to(caller):
            raise records.missing()
        if run.is_over(clock.now()):
            raise _ended_refusal()
        return run.admit(caller)

    async def in_session(self, caller: Caller, session: str, *, may_begin: bool) -> Caller:
        """The run of a client's own session. Only a model call begins one, since it shows what was read."""
        if caller.run is not None:
            return caller
        run_id = f"run_{self._bound('session', caller, session)}"
        if await self._ended.get((caller.tenant, run_id)):
            raise _ended_refusal()
        if may_begin or await self._stored.get((caller.tenant, run_id)):
            return replace(caller, run=run_id)
        return caller

    async def continuing(self, caller: Caller, call_id: str) -> Caller:
        """Puts a caller with no run into the one open run whose model reply proposed `call_id`, if any."""
        if caller.run is not None:
            return caller
        values = {"id": self._bound("call", caller, call_id), "now": clock.now()}
        run_id = await self._database.read(lambda connection: connection.scalar(_PROPOSER, values))
        run = await self._stored.get((caller.tenant, run_id)) if run_id else None
        return caller if run is None or run.is_over(clock.now()) else run.admit(caller)

    def ensure(self, caller: Caller) -> Caller:
        """Gives a caller with no run a new one, which `proposed` stores."""
        return caller if caller.run else replace(caller, run=new_id("run"))

    def proposed(self, tx: Transaction, caller: Caller, call_ids: Sequence[str]) -> None:
        """Stores the caller's run if it is new, and remembers that it proposed these tool calls."""
        if caller.run is None:
            return
        sightings = tx.part(Sightings)
        if not caller.holds_run_token:
            terms = jsonio.encode(Terms(caller.user, caller.agent, caller.strength)).decode()
            sightings.run(caller.run, caller.credential, caller.actor.user, terms)
        for call_id in call_ids[:MAX_PROPOSALS]:
            sightings.proposal(self._bound("call", caller, call_id), caller.run)

    def _bound(self, kind: str, caller: Caller, name: str) -> str:
        """A name that a client or a provider chose means nothing under another key or user."""
        return self._secrets.fingerprint(
            caller.tenant, jsonio.encode((kind, caller.actor.id, caller.user, name))
        )


def _find(connection: Connection, key: tuple[str, str]) -> Run | None:
    return records.find(connection, *key)


def _has_ended(connection: Connection, key: tuple[str, str]) -> bool:
    run = records.find(connection, *key)
    return run is not None and run.ended_at is not None


def _ended_refusal() -> Forbidden:
    return Forbidden("this run has ended", code="run_ended", hint="start a new run or session")
