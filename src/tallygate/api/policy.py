"""The caller's own policy: its revisions, its tests, and its past decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from pydantic import Field

from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.api.pages import Limit, NumberCursor, Page, page_of
from tallygate.config.fields import Section
from tallygate.policy import explanation, suggestions, versions
from tallygate.policy.drafts import Draft, prove
from tallygate.policy.past import DEFAULT_CALLS, MAX_CALLS, Past
from tallygate.policy.versions import Revision, Summary

T = TypeVar("T")

routes = Routes("/policy", "policy", ADMIN)

Calls = Annotated[int, Field(ge=1, le=MAX_CALLS, description="How many of the latest calls to use.")]


class Candidate(Section):
    text: str
    """Cedar rules. Empty for the built-in policy alone."""
    tests: str = ""
    """Its tests, in YAML."""
    file: str = Field(default="policy.cedar", max_length=255, pattern=r"^[^/]*[^/.][^/]*$")
    """What messages and decisions call it. No file is opened."""

    def draft(self) -> Draft:
        return Draft(self.text, self.tests, self.file)


class Rollback(Section):
    to: str | None = Field(default=None, max_length=64, coerce_numbers_to_str=True)
    """A revision's number or version. Default: the one before the one in force."""


@dataclass(frozen=True)
class Proof:
    version: str
    rules: int
    tests: int


@routes("GET")
async def read_policy(call: Call) -> Revision:
    """The revision in force."""
    return await call.read(lambda db: versions.current(db, call.tenant))


@routes("PUT")
async def activate_policy(call: Call, candidate: Candidate) -> Revision:
    """Puts rules in force if their tests pass, unless the config file sets this tenant's policy."""
    draft = candidate.draft()
    await call.scan(lambda _: prove(draft))
    return await call.commit(lambda tx: versions.activate(tx, call.actor, draft))


@routes("POST", "/test")
async def test_policy(call: Call, candidate: Candidate) -> Proof:
    """Reports each mistake and each failed test with its line, and changes nothing."""
    policy, tests = await call.scan(lambda _: prove(candidate.draft()))
    return Proof(policy.version, len(policy.rules), tests)


@routes("GET", "/revisions")
async def list_revisions(call: Call, limit: Limit = 100, cursor: NumberCursor = None) -> Page[Summary]:
    """Newest first. The first is in force."""
    found = await call.read(
        lambda db: versions.history(db, call.tenant, limit, int(cursor) if cursor else None)
    )
    return page_of(found, limit, lambda revision: str(revision.number))


@routes("GET", "/revisions/{name}")
async def read_revision(call: Call, name: str) -> Revision:
    """By its number or its version."""
    return await call.read(lambda db: versions.find(db, call.tenant, name))


@routes("POST", "/rollback")
async def roll_back(call: Call, order: Rollback | None = None) -> Revision:
    """Puts an earlier revision's rules in force, as a new revision."""
    draft = await call.scan(lambda db: versions.earlier(db, call.tenant, order.to if order else None))
    return await call.commit(lambda tx: versions.roll_back(tx, call.actor, draft))


@routes("GET", "/decisions/{seq}")
async def explain_decision(call: Call, seq: Annotated[int, Field(ge=1, lt=2**63)]) -> explanation.Explanation:
    """The rules behind the audit event with this `seq`, and what they were told."""
    return await _study(call, lambda past: explanation.explain(past, seq))


@routes("POST", "/replay")
async def replay(call: Call, candidate: Candidate, limit: Calls = DEFAULT_CALLS) -> explanation.Replay:
    """What these rules would have said to recorded calls. It changes nothing."""
    return await _study(call, lambda past: explanation.replay(past, prove(candidate.draft())[0], limit))


@routes("GET", "/suggestions")
async def suggest(call: Call, limit: Calls = DEFAULT_CALLS) -> suggestions.Suggestions:
    """Narrow rules, drafted from the calls that succeeded. It changes nothing."""
    return await _study(call, lambda past: suggestions.suggest(past, limit))


async def _study(call: Call, work: Callable[[Past], T]) -> T:
    return await call.scan(lambda db: work(Past(db, call.site.payloads, call.tenant)))
