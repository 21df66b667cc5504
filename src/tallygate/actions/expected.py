"""Hub calls that a model has proposed. They lead a call to its run when the client says nothing of one.

Each proposal is good for one call, so tasks that make the same call one after another are kept apart.
"""

from collections.abc import Iterable
from secrets import token_hex
from typing import NamedTuple

from sqlalchemy import bindparam, select, text, update

from tallygate.actions.proposal import Proposal
from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.runs import Run, records
from tallygate.runs.tables import proposals
from tallygate.store import Prepared, Secrets, Transaction

LIFETIME = 15 * clock.MINUTE
#: A call that is expected more often than this has no run.
MAX_ALIKE = 256

_c = proposals.c
_ALIKE = Prepared(
    select(_c.id, _c.run)
    .where(_c.id > bindparam("name"), _c.id < bindparam("end"), _c.expires_at > bindparam("now"))
    .order_by(_c.expires_at.desc())
    .limit(bindparam("limit"))
    .offset(bindparam("offset"))
)
_IS_MARKED = Prepared(select(_c.id).where(_c.id == bindparam("id"), _c.expires_at > bindparam("now")))
_MARK = Prepared(
    text("""INSERT INTO run_proposals (id, expires_at, tenant) VALUES (:id, :until, :tenant)
ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at""")
)


class Match(NamedTuple):
    name: str
    #: For a caller with no run: the open run that alone proposed the call.
    run: Run | None


class _Proposers:
    """Who has proposed anything lately, read once a batch, so that other callers pay next to nothing."""

    def __init__(self, tx: Transaction) -> None:
        self.known: dict[tuple[str, str | None], bool] = {}

    def flush(self) -> None:
        pass


class Expected:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def note(self, tx: Transaction, caller: Caller, calls: Iterable[tuple[str, str]]) -> None:
        """Each call is a `SERVER/TOOL` and the fingerprint of its arguments."""
        until = tx.now + LIFETIME
        tx.run(_MARK, {"id": self._name(caller), "until": until, "tenant": tx.tenant})
        tx.part(_Proposers).known.clear()
        tx.insert(
            proposals,
            [(self._name(caller, *call) + token_hex(8), caller.run, until, tx.tenant) for call in calls],
        )

    def match(self, tx: Transaction, proposal: Proposal) -> Match | None:
        caller = proposal.action.caller
        if not self._has_proposed(tx, caller):
            return None
        name = self._name(caller, proposal.name, proposal.fingerprint)
        alike = _alike(tx, name)
        if not alike:
            return None
        proposer, *others = set(alike.values())
        if caller.run or proposer is None or others or len(alike) > MAX_ALIKE:
            return Match(name, None)
        run = records.find(tx.connection, tx.tenant, proposer)
        return Match(name, None if run is None or run.is_over(tx.now) else run)

    def _has_proposed(self, tx: Transaction, caller: Caller) -> bool:
        known, who = tx.part(_Proposers).known, (caller.actor.id, caller.user)
        if who not in known:
            known[who] = bool(tx.run(_IS_MARKED, {"id": self._name(caller), "now": tx.now}).fetchone())
        return known[who]

    def _name(self, caller: Caller, *call: str) -> str:
        named = jsonio.encode(("expected", caller.actor.id, caller.user, *call))
        return self._secrets.fingerprint(caller.tenant, named)


def use_up(tx: Transaction, name: str, run: str | None) -> None:
    """Nobody knows whose proposal a call with no run has used, so those that remain lead to no run."""
    alike = _alike(tx, name)
    used = [row for row, proposer in alike.items() if run in (None, proposer)][:1]
    tx.delete(proposals, used)
    if run is None and len(alike) > 1:
        tx.connection.execute(update(proposals).where(_c.id.in_(alike)).values(run=None))


def _alike(tx: Transaction, name: str) -> dict[str, str | None]:
    """Newest first, so that a proposal that is never made expires and is not replaced by a later one."""
    values = {"name": name, "end": f"{name}z", "now": tx.now, "limit": MAX_ALIKE + 1, "offset": 0}
    return dict(tx.run(_ALIKE, values).fetchall())
