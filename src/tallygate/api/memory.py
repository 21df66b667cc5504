"""What agents remember, for the users it is about and for reviewers."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Security
from pydantic import BaseModel
from sqlalchemy import Connection

from tallygate.api.access import Holder
from tallygate.api.approvals import Person
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.approvals import rights
from tallygate.config.fields import Section
from tallygate.core.callers import AGENT_SCOPES, Caller, Scope
from tallygate.core.errors import Forbidden
from tallygate.doors.admission import Admission
from tallygate.memory import consent
from tallygate.memory.consent import Choice
from tallygate.memory.review import NoteView, Review, Status, Viewer
from tallygate.store import Database, Transaction

T = TypeVar("T")


class Choosing(Section):
    choice: Choice
    """What agents may remember for this user."""


class Consent(BaseModel):
    choice: Choice | None
    deleted: int = 0


def router(admission: Admission, database: Database, review: Review) -> APIRouter:
    routes = APIRouter(prefix="/memory", tags=["memory"])
    person = Security(Person(admission, Scope.APPROVE, Holder.TENANT), scopes=[Scope.APPROVE.value])

    async def answer(caller: Caller, how: Callable[[Transaction, Viewer, str], T], note_id: str) -> T:
        return await database.write(
            caller.tenant, lambda tx: how(tx, viewer_of(tx.connection, caller), note_id)
        )

    @routes.get("/notes")
    async def list_notes(
        caller: Annotated[Caller, person],
        status: Status | None = None,
        limit: Limit = 100,
        cursor: Cursor = None,
    ) -> Page[NoteView]:
        """The caller's own, newest first. A reviewer also gets those that wait for a reviewer."""

        def read(connection: Connection) -> list[NoteView]:
            viewer = viewer_of(connection, caller)
            return review.page(connection, caller.tenant, viewer, status=status, before=cursor, limit=limit)

        return page_of(await database.read(read), limit, lambda note: note.id)

    @routes.get("/notes/{note_id}")
    async def show_note(caller: Annotated[Caller, person], note_id: str) -> NoteView:
        """One note, with where it came from."""
        return await database.read(lambda c: review.show(c, caller.tenant, viewer_of(c, caller), note_id))

    @routes.post("/notes/{note_id}/commit")
    async def commit_note(caller: Annotated[Caller, person], note_id: str) -> NoteView:
        """Lets a held note be recalled. It keeps its labels."""
        return await answer(caller, review.commit, note_id)

    @routes.post("/notes/{note_id}/reject", status_code=204)
    async def reject_note(caller: Annotated[Caller, person], note_id: str) -> None:
        """Deletes a held note."""
        await answer(caller, review.reject, note_id)

    @routes.delete("/notes/{note_id}", status_code=204)
    async def delete_note(caller: Annotated[Caller, person], note_id: str) -> None:
        """Deletes a note, held or committed."""
        await answer(caller, review.delete, note_id)

    @routes.get("/consent")
    async def show_consent(caller: Annotated[Caller, person]) -> Consent:
        """The caller's own choice. With none, the tenant's settings decide."""
        choice = await database.read(lambda c: consent.choice_of(c, caller.tenant, caller.actor.user))
        return Consent(choice=choice)

    @routes.put("/consent")
    async def choose_consent(caller: Annotated[Caller, person], body: Choosing) -> Consent:
        """Records the caller's own choice, and deletes the notes that it rules out."""
        user = caller.actor.user
        if user is None or caller.scopes & AGENT_SCOPES:
            raise Forbidden(
                "only a user can choose, with a credential that no agent holds",
                code="not_the_user",
                hint="sign in, or use a key that names the user and has no scope but 'approve'",
            )
        deleted = await database.write(
            caller.tenant, lambda tx: consent.choose(tx, caller.actor, user, body.choice)
        )
        return Consent(choice=body.choice, deleted=deleted)

    return routes


def viewer_of(connection: Connection, caller: Caller) -> Viewer:
    who = rights.person(connection, caller)
    return Viewer(caller.actor, who.reviews, who.names)
