"""The caller's own policy: its revisions, its tests, and its past decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import APIRouter, Path, Query
from pydantic import Field

from tallygate.api.access import require
from tallygate.api.changes import commit
from tallygate.api.pages import Limit, Page, page_of
from tallygate.api.scans import Scans
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.policy import explanation, suggestions, versions
from tallygate.policy.drafts import Draft, prove
from tallygate.policy.past import DEFAULT_CALLS, MAX_CALLS, Past
from tallygate.policy.versions import Revision, Summary
from tallygate.store import Database, Payloads

T = TypeVar("T")

Calls = Annotated[int, Query(ge=1, le=MAX_CALLS, description="How many of the latest calls to use.")]
Before = Annotated[int | None, Query(ge=0, lt=2**63, description="The `next` of the page before.")]


class Candidate(Section):
    text: str
    """Cedar rules. Empty for the built-in policy alone."""
    tests: str = ""
    """Its tests, in YAML."""

    def draft(self) -> Draft:
        return Draft(self.text, self.tests)


class Rollback(Section):
    to: str | None = Field(default=None, max_length=64, coerce_numbers_to_str=True)
    """A revision's number or version. Default: the one before the one in force."""


@dataclass(frozen=True)
class Proof:
    version: str
    rules: int
    tests: int


def router(admission: Admission, database: Database, scans: Scans, payloads: Payloads) -> APIRouter:
    routes = APIRouter(prefix="/policy", tags=["policy"])
    admin = require(admission, Scope.ADMIN)

    async def scan(caller: Caller, work: Callable[[Past], T]) -> T:
        return await scans.run(caller.tenant, lambda db: work(Past(db, payloads, caller.tenant)))

    @routes.get("")
    async def read_policy(caller: Annotated[Caller, admin]) -> Revision:
        """The revision in force."""
        return await database.read(lambda db: versions.current(db, caller.tenant))

    @routes.put("")
    async def activate_policy(caller: Annotated[Caller, admin], candidate: Candidate) -> Revision:
        """Puts rules in force if their tests pass, unless the config file sets this tenant's policy."""
        draft = candidate.draft()
        await scan(caller, lambda _: prove(draft))
        return await commit(database, caller.tenant, lambda tx: versions.activate(tx, caller.actor, draft))

    @routes.post("/test")
    async def test_policy(caller: Annotated[Caller, admin], candidate: Candidate) -> Proof:
        """Reports each mistake and each failed test with its line, and changes nothing."""
        policy, tests = await scan(caller, lambda _: prove(candidate.draft()))
        return Proof(policy.version, len(policy.rules), tests)

    @routes.get("/revisions")
    async def list_revisions(
        caller: Annotated[Caller, admin], limit: Limit = 100, cursor: Before = None
    ) -> Page[Summary]:
        """Newest first. The first is in force."""
        found = await database.read(lambda db: versions.history(db, caller.tenant, limit, cursor))
        return page_of(found, limit, lambda revision: str(revision.number))

    @routes.get("/revisions/{name}")
    async def read_revision(caller: Annotated[Caller, admin], name: str) -> Revision:
        """By its number or its version."""
        return await database.read(lambda db: versions.find(db, caller.tenant, name))

    @routes.post("/rollback")
    async def roll_back(caller: Annotated[Caller, admin], order: Rollback | None = None) -> Revision:
        """Puts an earlier revision's rules in force, as a new revision."""
        name = order.to if order else None
        draft = await scan(caller, lambda past: versions.earlier(past.connection, past.tenant, name))
        return await commit(database, caller.tenant, lambda tx: versions.roll_back(tx, caller.actor, draft))

    @routes.get("/decisions/{seq}")
    async def explain_decision(
        caller: Annotated[Caller, admin], seq: Annotated[int, Path(ge=1, lt=2**63)]
    ) -> explanation.Explanation:
        """The rules behind the audit event with this `seq`, and what they were told."""
        return await scan(caller, lambda past: explanation.explain(past, seq))

    @routes.post("/replay")
    async def replay(
        caller: Annotated[Caller, admin], candidate: Candidate, limit: Calls = DEFAULT_CALLS
    ) -> explanation.Replay:
        """What these rules would have said to recorded calls. It changes nothing."""
        return await scan(caller, lambda past: explanation.replay(past, prove(candidate.draft())[0], limit))

    @routes.get("/suggestions")
    async def suggest(
        caller: Annotated[Caller, admin], limit: Calls = DEFAULT_CALLS
    ) -> suggestions.Suggestions:
        """Narrow rules, drafted from the calls that succeeded. It changes nothing."""
        return await scan(caller, lambda past: suggestions.suggest(past, limit))

    return routes
