"""Search for a tenant's own applications. Agents use the hub's tools, where policy and flow apply."""

from tallygate import audit
from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.config.fields import Section
from tallygate.knowledge import hits
from tallygate.knowledge.access import Principal, Reader
from tallygate.knowledge.service import KnowledgeBase, note_hits

routes = Routes("/knowledge", "knowledge", ADMIN)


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


@routes("POST", "/search")
async def search(call: Call, wanted: SearchFor) -> hits.Results:
    """The best passages among those that this user and agent may read."""
    base, reader = await _opened(call, wanted, "knowledge.search")
    found = await base.search(call.caller, reader, wanted)
    await call.site.submit(call.tenant, lambda tx: note_hits(tx, found))
    return found


@routes("POST", "/filter")
async def filter_results(call: Call, wanted: CandidatesFor) -> hits.Results:
    """Keeps the passages that this user and agent may read now, and labels them."""
    base, reader = await _opened(call, wanted, "knowledge.filter")
    return await base.filter(reader, wanted)


@routes("POST", "/check-quote")
async def check_quote(call: Call, wanted: QuoteFor) -> hits.QuoteCheck:
    """Whether the passage has these words, and where."""
    base, reader = await _opened(call, wanted, "knowledge.check_quote")
    return await base.check_quote(reader, wanted)


async def _opened(call: Call, whom: Whom, action: str) -> tuple[KnowledgeBase, Reader]:
    caller, settings = call.caller, await call.site.settings(call.tenant)
    reader = Reader.of(call.tenant, settings, whom.user or caller.user, whom.agent or caller.agent)
    await call.site.submit(call.tenant, lambda tx: audit.record(tx, call.actor, action))
    return await call.site.knowledge(reader.settings), reader
