"""Search for a tenant's own applications. Agents use the hub's tools, where policy and flow apply."""

from typing import Annotated

from fastapi import APIRouter

from tallygate import audit
from tallygate.api.access import require
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.knowledge import hits
from tallygate.knowledge.access import Principal, Reader
from tallygate.knowledge.service import KnowledgeBase, note_hits
from tallygate.store import Writer


class Whom(Section):
    user: Principal | None = None
    """The user whom it is for. Default: the credential's."""
    agent: Principal | None = None
    """The agent that it is for. Default: the credential's."""


class SearchFor(hits.Search, Whom):
    """A search."""


class CandidatesFor(hits.Candidates, Whom):
    """What another search engine found."""


class QuoteFor(hits.Quote, Whom):
    """A citation."""


def router(admission: Admission, base: KnowledgeBase, writer: Writer) -> APIRouter:
    routes = APIRouter(prefix="/knowledge", tags=["knowledge"])
    admin = require(admission, Scope.ADMIN)

    async def reader_for(caller: Caller, whom: Whom, action: str) -> Reader:
        settings = (await admission.tenants.active(caller.tenant)).settings
        reader = Reader.of(caller.tenant, settings, whom.user or caller.user, whom.agent or caller.agent)
        await writer.submit(caller.tenant, lambda tx: audit.record(tx, caller.actor, action))
        return reader

    @routes.post("/search")
    async def search(caller: Annotated[Caller, admin], wanted: SearchFor) -> hits.Results:
        """The best passages among those that this user and agent may read."""
        found = await base.search(caller, await reader_for(caller, wanted, "knowledge.search"), wanted)
        await writer.submit(caller.tenant, lambda tx: note_hits(tx, found))
        return found

    @routes.post("/filter")
    async def filter_results(caller: Annotated[Caller, admin], wanted: CandidatesFor) -> hits.Results:
        """Keeps the passages that this user and agent may read now, and labels them."""
        return await base.filter(await reader_for(caller, wanted, "knowledge.filter"), wanted)

    @routes.post("/check-quote")
    async def check_quote(caller: Annotated[Caller, admin], wanted: QuoteFor) -> hits.QuoteCheck:
        """Whether the passage has these words, and where."""
        return await base.check_quote(await reader_for(caller, wanted, "knowledge.check_quote"), wanted)

    return routes
