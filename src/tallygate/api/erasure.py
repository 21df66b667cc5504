"""Deletes what is kept about a user, a source or a run."""

from typing import Annotated, Protocol

from fastapi import APIRouter
from pydantic import BaseModel

from tallygate.api.access import require
from tallygate.api.changes import commit
from tallygate.config.fields import Section
from tallygate.core.callers import Actor, Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database, Transaction


class Eraser(Protocol):
    def erase(
        self, tx: Transaction, actor: Actor, *, user: str | None, source: str | None, run: str | None
    ) -> dict[str, int]: ...


class Subject(Section):
    """Exactly one of these."""

    user: str | None = None
    """A user's name."""
    source: str | None = None
    """A source of documents or notes, as a list or an alert names it."""
    run: str | None = None
    """A run's id. The runs that it delegated to go with it."""


class Erased(BaseModel):
    erased: dict[str, int]


def router(admission: Admission, database: Database, eraser: Eraser) -> APIRouter:
    routes = APIRouter(tags=["erasure"])

    @routes.post("/erasures")
    async def erase(caller: Annotated[Caller, require(admission, Scope.ADMIN)], subject: Subject) -> Erased:
        """Takes effect at once, and counts what went. Repeating it does no harm."""
        erased = await commit(
            database, caller.tenant, lambda tx: eraser.erase(tx, caller.actor, **subject.model_dump())
        )
        return Erased(erased=erased)

    return routes
