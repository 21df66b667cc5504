"""What people see of memory, and how they answer for a held candidate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, false, or_, true

from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, Actor
from tallygate.core.errors import Conflict, Forbidden
from tallygate.core.labels import DataClass
from tallygate.identity import tenants
from tallygate.memory import conflicts, consent, notes, tables
from tallygate.memory.index import Index
from tallygate.memory.namespaces import rules_of
from tallygate.memory.notes import Awaits, Note
from tallygate.store import Payloads, Transaction

Status = Literal["held", "committed"]

_COLUMN = tables.notes.c


class Viewer(NamedTuple):
    actor: Actor
    reviews: bool
    #: The users whom the credential may be in the hands of.
    names: frozenset[str] = frozenset()

    @property
    def sees(self) -> ColumnElement[bool]:
        """Any approve key may be a reviewer's, so a reviewer gets no more than there is to review."""
        if self == OPERATOR:
            return true()
        own = _COLUMN.person == self.actor.user if self.actor.user else false()
        return or_(own, _COLUMN.awaits == Awaits.REVIEWER.value) if self.reviews else own


OPERATOR = Viewer(COMMAND_LINE, reviews=True)


@dataclass(frozen=True)
class NoteView:
    id: str
    status: Status
    waits_for: str | None
    #: Why it is or was held.
    reasons: list[str]
    text: str
    topic: str | None
    purpose: str
    data_class: DataClass
    personal_data: bool
    #: standing, user or reviewer.
    consent: str | None
    shared: bool
    namespace: str
    user: str | None
    agent: str | None
    run: str | None
    after_untrusted_text: bool
    sources: list[str]
    written_at: str
    expires_at: str


@dataclass(frozen=True)
class Review:
    payloads: Payloads
    index: Index

    def page(
        self,
        connection: Connection,
        tenant: str,
        viewer: Viewer,
        *,
        status: Status | None,
        person: str | None = None,
        before: str | None = None,
        limit: int,
    ) -> list[NoteView]:
        """Newest first."""
        wanted = [viewer.sees]
        if status:
            wanted.append(_COLUMN.awaits.is_not(None) if status == "held" else _COLUMN.awaits.is_(None))
        if person:
            wanted.append(_COLUMN.person == person)
        if before:
            wanted.append(_COLUMN.id < before)
        found = notes.rows(connection, tenant, *wanted, limit=limit)
        return [_view(note) for note in notes.opened(connection, self.payloads, tenant, found)]

    def show(self, connection: Connection, tenant: str, viewer: Viewer, note_id: str) -> NoteView:
        return _view(self._get(connection, tenant, viewer, note_id))

    def commit(self, tx: Transaction, viewer: Viewer, note_id: str) -> NoteView:
        row, content = self._held(tx, viewer, note_id)
        own = row.person is not None and (row.person == viewer.actor.user or content.user in viewer.names)
        if viewer.actor.id == content.credential and viewer != OPERATOR:
            raise Forbidden("the credential that wrote a note cannot commit it", code="self_approval")
        if own and row.awaits == Awaits.REVIEWER:
            raise Forbidden("this needs a reviewer other than its own user", code="self_approval")
        if not own and row.awaits == Awaits.USER:
            raise Forbidden("only its own user can commit this note", code="not_the_user")
        rules = rules_of(tenants.get(tx.connection, tx.tenant).settings)
        choice = consent.choice_of(tx.connection, tx.tenant, row.person)
        weighed = consent.weigh(rules, choice, personal=row.personal, shared=row.shared)
        if isinstance(weighed, Forbidden):
            raise weighed
        if not (own or row.consent) and weighed == (None, Awaits.USER):
            # A review does not stand in for the user's consent.
            row = row._replace(awaits=Awaits.USER.value)
            tx.upsert(tables.notes, **row._asdict())
            audit.record(tx, viewer.actor, "memory.review", resource=row.id, run=row.run)
            return _view(Note(row, content))
        row = row._replace(
            awaits=None, consent=row.consent or (Awaits.USER if own else Awaits.REVIEWER).value
        )
        if full := conflicts.no_room(tx, rules, row):
            raise full
        tx.upsert(tables.notes, **row._asdict())
        self.index.add_words(tx, note := Note(row, content))
        detail = {"replaced": conflicts.replace_topic(tx, row)}
        audit.record(tx, viewer.actor, "memory.commit", resource=row.id, run=row.run, detail=detail)
        return _view(note)

    def reject(self, tx: Transaction, viewer: Viewer, note_id: str) -> None:
        _remove(tx, viewer, "memory.reject", self._held(tx, viewer, note_id))

    def delete(self, tx: Transaction, viewer: Viewer, note_id: str) -> None:
        _remove(tx, viewer, "memory.delete", self._get(tx.connection, tx.tenant, viewer, note_id))

    def _held(self, tx: Transaction, viewer: Viewer, note_id: str) -> Note:
        note = self._get(tx.connection, tx.tenant, viewer, note_id)
        if note.row.awaits is None:
            raise Conflict("this note is already committed", code="already_decided")
        return note

    def _get(self, connection: Connection, tenant: str, viewer: Viewer, note_id: str) -> Note:
        found = (
            notes.rows(connection, tenant, viewer.sees, _COLUMN.id == note_id)
            if note_id.isprintable()
            else []
        )
        if opened := notes.opened(connection, self.payloads, tenant, found):
            return opened[0]
        raise notes.missing()


def _remove(tx: Transaction, viewer: Viewer, action: str, note: Note) -> None:
    notes.remove(tx, _COLUMN.id == note.row.id)
    audit.record(tx, viewer.actor, action, resource=note.row.id, run=note.row.run)


def _view(note: Note) -> NoteView:
    row, content = note
    return NoteView(
        id=row.id,
        status="held" if row.awaits else "committed",
        waits_for=row.awaits,
        reasons=content.reasons,
        text=content.text,
        topic=content.topic,
        purpose=content.purpose,
        data_class=content.data_class,
        personal_data=row.personal,
        consent=row.consent,
        shared=row.shared,
        namespace=row.namespace,
        user=content.user,
        agent=content.agent,
        run=row.run,
        after_untrusted_text=row.tainted,
        sources=content.sources,
        written_at=clock.iso(content.written_at),
        expires_at=clock.iso(row.expires_at),
    )
