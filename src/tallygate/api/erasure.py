"""Deletes what is kept about a user, a source or a run."""

import asyncio

from pydantic import BaseModel

from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.budget.names import Unnaming
from tallygate.config.fields import Section
from tallygate.core.errors import Refusal
from tallygate.store.database import let_others_write

MAX_NAME_CHARACTERS = 2048

routes = Routes("/erasures", "erasure", ADMIN)


class Subject(Section):
    """Exactly one of these."""

    user: str | None = None
    """A user's name."""
    source: str | None = None
    """A source of documents or notes, as a list or an alert names it."""
    run: str | None = None
    """A run's id. The runs that it delegated to go with it."""

    def named(self) -> tuple[str, str]:
        """Its kind and its name."""
        chosen = [(kind, name) for kind, name in self if name is not None]
        if len(chosen) != 1:
            raise Refusal("name exactly one of a user, a source and a run")
        kind, name = chosen[0]
        if not (0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable()):
            raise Refusal(f"the {kind} must be 1 to {MAX_NAME_CHARACTERS:,} printable characters")
        return kind, name


class Erased(BaseModel):
    erased: dict[str, int]


@routes("POST")
async def erase(call: Call, subject: Subject) -> Erased:
    """Takes effect at once, and counts what went. Repeating it does no harm."""
    kind, name = subject.named()
    if kind == "user":
        return Erased(erased=await _erase_user(call, name))
    return Erased(erased=await call.commit(lambda tx: call.site.erase(tx, call.actor, kind, name)))


async def _erase_user(call: Call, user: str) -> dict[str, int]:
    """The erasure itself comes last, so one that is on the record is complete."""
    person, rows = call.site.secrets.fingerprint(call.tenant, user.encode()), Unnaming(call.tenant, user)
    while await call.scan(rows.find_batch):
        await call.write(lambda tx: rows.drop_batch(tx, call.actor, person))
        await asyncio.to_thread(let_others_write)
    return await call.commit(
        lambda tx: call.site.erase(tx, call.actor, "user", user, usage_names=rows.finish(tx))
    )
