"""What agents remember, for the users it is about and for reviewers."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.approvals import rights
from tallygate.config.fields import Section
from tallygate.core.callers import AGENT_SCOPES, Caller, Scope
from tallygate.core.errors import Forbidden
from tallygate.identity.principals import pseudonym
from tallygate.memory import consent
from tallygate.memory.consent import Choice
from tallygate.memory.index import Index
from tallygate.memory.review import OPERATOR, NoteView, Review, Status, Viewer
from tallygate.store import Transaction

T = TypeVar("T")

routes = Routes("/memory", "memory", Needs(Scope.APPROVE, or_person=True))


class Choosing(Section):
    choice: Choice
    """What agents may remember for this user."""


class Consent(BaseModel):
    choice: Choice | None
    deleted: int = 0


@routes("GET", "/notes")
async def list_notes(
    call: Call,
    status: Status | None = None,
    user: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[NoteView]:
    """The caller's own, newest first. A reviewer also gets those that wait for a reviewer."""
    person = pseudonym(call.site.secrets, call.tenant, user)

    def read(connection: Connection) -> list[NoteView]:
        viewer = _viewer(call, connection)
        return _review(call).page(
            connection, call.tenant, viewer, status=status, person=person, before=cursor, limit=limit
        )

    return page_of(await call.read(read), limit, lambda note: note.id)


@routes("GET", "/notes/{note_id}")
async def show_note(call: Call, note_id: str) -> NoteView:
    """One note, with where it came from."""
    return await call.read(lambda c: _review(call).show(c, call.tenant, _viewer(call, c), note_id))


@routes("POST", "/notes/{note_id}/commit")
async def commit_note(call: Call, note_id: str) -> NoteView:
    """Lets a held note be recalled. It keeps its labels."""
    return await _answer(call, Review.commit, note_id)


@routes("POST", "/notes/{note_id}/reject", status=204)
async def reject_note(call: Call, note_id: str) -> None:
    """Deletes a held note."""
    await _answer(call, Review.reject, note_id)


@routes("DELETE", "/notes/{note_id}", status=204)
async def delete_note(call: Call, note_id: str) -> None:
    """Deletes a note, held or committed."""
    await _answer(call, Review.delete, note_id)


@routes("GET", "/consent")
async def show_consent(call: Call) -> Consent:
    """The caller's own choice. With none, the tenant's settings decide."""
    return Consent(choice=await call.read(lambda c: consent.choice_of(c, call.tenant, call.actor.user)))


@routes("PUT", "/consent")
async def choose_consent(call: Call, body: Choosing) -> Consent:
    """Records the caller's own choice, and deletes the notes that it rules out."""
    user = call.actor.user
    if user is None or call.caller.scopes & AGENT_SCOPES:
        raise Forbidden(
            "only a user can choose, with a credential that no agent holds",
            code="not_the_user",
            hint="sign in, or use a key that names the user and has no scope but 'approve'",
        )
    deleted = await call.write(lambda tx: consent.choose(tx, call.actor, user, body.choice))
    return Consent(choice=body.choice, deleted=deleted)


def viewer_of(connection: Connection, caller: Caller) -> Viewer:
    who = rights.person(connection, caller)
    return Viewer(caller.actor, who.reviews, who.names)


def _viewer(call: Call, connection: Connection) -> Viewer:
    return OPERATOR if call.is_local else viewer_of(connection, call.caller)


def _review(call: Call) -> Review:
    return Review(call.site.payloads, Index(call.site.secrets))


async def _answer(call: Call, how: Callable[[Review, Transaction, Viewer, str], T], note_id: str) -> T:
    return await call.write(lambda tx: how(_review(call), tx, _viewer(call, tx.connection), note_id))
