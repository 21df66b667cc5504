"""Finds the notes and documents that an incident's source and runs left behind, and purges them."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, NotFound, Refusal
from tallygate.incident import records
from tallygate.incident.impact import Impact
from tallygate.knowledge import purge as knowledge
from tallygate.knowledge.tables import versions
from tallygate.memory import notes
from tallygate.memory.index import Index
from tallygate.memory.tables import notes as note_rows
from tallygate.registry import digest_of
from tallygate.runtime import records as hosted
from tallygate.store import Secrets, Transaction

#: `app.erasure.Eraser.erase`.
Erase = Callable[..., dict[str, int]]

_AT_ONCE = 500


@dataclass(frozen=True)
class Poison:
    notes: list[notes.Row]
    #: The ids of documents' versions.
    versions: list[str]
    conversations: list[hosted.Row]

    @property
    def digest(self) -> str:
        lengths = [(row.id, row.length) for row in self.conversations]
        return digest_of([[row.id for row in self.notes], self.versions, lengths])


def find(connection: Connection, secrets: Secrets, impact: Impact) -> Poison:
    tenant, source, runs = impact.incident.tenant, impact.incident.subject.source, impact.runs
    conditions: list[ColumnElement[bool]] = [
        note_rows.c.run.in_(runs[at : at + _AT_ONCE]) for at in range(0, len(runs), _AT_ONCE)
    ]
    numbered: list[str] = []
    if source:
        conditions.append(Index(secrets).from_source(tenant, source))
        for document in knowledge.from_source(connection, tenant, source):
            numbered += connection.scalars(select(versions.c.id).where(versions.c.document == document))
    rows = {row.id: row for condition in conditions for row in notes.rows(connection, tenant, condition)}
    conversations = [row for run in runs if (row := hosted.find(connection, tenant, run))]
    return Poison([rows[name] for name in sorted(rows)], sorted(numbered), conversations)


def purge(
    tx: Transaction, actor: Actor, secrets: Secrets, erase: Erase, impact: Impact, *, runs: bool
) -> dict[str, int]:
    """What came from the source; with `runs`, the affected runs' notes, conversations and requests too."""
    incident = records.unclosed(tx, impact.incident.id)
    source = impact.incident.subject.source
    if not (source or runs):
        raise Refusal("this incident names no source", hint="purge what its runs left behind, with --runs")
    preserved = {entry.detail["covers"] for entry in records.timeline(tx.connection, incident, "preserve")}
    if find(tx.connection, secrets, impact).digest not in preserved:
        hint = "contain it, and then run `tallygate incident preserve`"
        raise Conflict("no evidence bundle holds the data as it is now", code="evidence_first", hint=hint)
    erased: Counter[str] = Counter()
    if source:
        erased.update(erase(tx, actor, "source", source))
    for run in impact.runs if runs else ():
        # The audit record outlasts a run's own.
        with suppress(NotFound):
            erased.update(erase(tx, actor, "run", run))
    counts = ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in erased.items() if count)
    records.log(tx, actor, incident, "purge", f"Purged {counts or 'nothing'}.", erased=dict(erased))
    return dict(erased)
