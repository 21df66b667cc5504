"""Deletes what every area keeps about a user, a source or a run, in one transaction.

Usage rows can be too many for that, and are left to `budget.names`.
"""

from dataclasses import dataclass

import msgspec
from sqlalchemy import bindparam, select, update

from tallygate import audit, runtime
from tallygate.app.installation import Installation
from tallygate.console import sessions
from tallygate.core.callers import Actor
from tallygate.delegation import retention as delegations
from tallygate.doors.llm import thoughts
from tallygate.knowledge import purge as knowledge
from tallygate.memory import retention as memory
from tallygate.runs import Run, inputs, records
from tallygate.runs.tables import runs
from tallygate.store import Payloads, Transaction
from tallygate.store.tables import sealed
from tallygate.upstreams.credentials import marks, tokens


@dataclass(frozen=True)
class Eraser:
    installation: Installation
    payloads: Payloads

    def erase(self, tx: Transaction, actor: Actor, kind: str, name: str, **gone: int) -> dict[str, int]:
        """Counts what went, by kind, with what is `gone` already. The record has only a hash of `name`."""
        way = {"user": self._user, "source": self._source, "run": self._run}[kind]
        erased = way(tx, actor, name) | gone
        detail = {kind: self.installation.secrets.fingerprint(tx.tenant, name.encode()), "erased": erased}
        audit.record(tx, actor, f"erase.{kind}", run=name if kind == "run" else None, detail=detail)
        return erased

    def _user(self, tx: Transaction, actor: Actor, user: str) -> dict[str, int]:
        person = self.installation.secrets.fingerprint(tx.tenant, user.encode())
        query = select(runs).where(runs.c.tenant == tx.tenant, runs.c.person == person)
        theirs = [Run.from_row(row) for row in tx.connection.execute(query)]
        return {
            "notes": memory.erase_person(tx, person),
            "documents": knowledge.by_user(tx, actor, user),
            "conversations": runtime.erase(tx, person=person),
            "tasks": delegations.erase(tx, person=person),
            "thinking": thoughts.erase(tx, person),
            "run_inputs": self._inputs(tx, theirs),
            "run_names": _unname(tx, theirs),
            "connections": self._connections(tx, person),
            "sessions": sessions.erase(tx, person),
            # Last, since the areas above keep content there and count their own.
            "payloads": self.payloads.erase(tx, person),
        }

    def _source(self, tx: Transaction, actor: Actor, source: str) -> dict[str, int]:
        return {
            "notes": memory.erase_source(tx, self.installation.secrets, source),
            "documents": knowledge.by_source(tx, actor, source),
        }

    def _run(self, tx: Transaction, _actor: Actor, run_id: str) -> dict[str, int]:
        """Covers the runs that it started too. Its notes are erased even if its own record has expired."""
        ids = [run_id]
        for parent in ids:
            ids += records.children(tx.connection, tx.tenant, parent)
        known = [run for name in ids if (run := records.find(tx.connection, tx.tenant, name))]
        erased = {
            "notes": sum(memory.erase_run(tx, name) for name in ids),
            "conversations": sum(runtime.erase(tx, run=name) for name in ids),
            "tasks": sum(delegations.erase(tx, run=name) for name in ids),
            "run_inputs": self._inputs(tx, known),
        }
        if not (known or any(erased.values())):
            raise records.missing()
        return erased

    def _inputs(self, tx: Transaction, found: list[Run]) -> int:
        vault = self.installation.vault
        open_runs = (run for run in found if run.ended_at is None and not run.inferred)
        kept = [run for run in open_runs if inputs.read(vault, tx.connection, run)]
        for run in kept:
            inputs.erase(vault, tx, run)
        return len(kept)

    def _connections(self, tx: Transaction, person: str) -> int:
        """Connected accounts, and sign-ins that are under way."""
        name = sealed.c.name
        theirs = name.like(f"token/%/{person}") | name.like(f"flow/%/{person}")
        found = tx.connection.scalars(select(name).where(sealed.c.tenant == tx.tenant, theirs)).all()
        for entry in found:
            self.installation.vault.delete(tx, entry)
            marks.remove(tx, entry)
            tx.changed(tokens.TOPIC)
        return len(found)


def _unname(tx: Transaction, found: list[Run]) -> int:
    """A run that goes on keeps its user, or it would act with nobody's limits."""
    changes = [
        {"run": run.id, "terms": msgspec.json.encode(msgspec.structs.replace(run.terms, user=None)).decode()}
        for run in found
        if run.terms.user and run.is_over(tx.now)
    ]
    if changes:
        tx.connection.execute(
            update(runs).where(runs.c.tenant == tx.tenant, runs.c.id == bindparam("run")), changes
        )
    return len(changes)
