"""Deletes what is kept about a user, a source or a run."""

from pydantic import BaseModel

from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.config.fields import Section

routes = Routes("/erasures", "erasure", ADMIN)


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


@routes("POST")
async def erase(call: Call, subject: Subject) -> Erased:
    """Takes effect at once, and counts what went. Repeating it does no harm."""
    return Erased(
        erased=await call.commit(lambda tx: call.site.erase(tx, call.actor, **subject.model_dump()))
    )
