"""A tenant admin's review of a server, in the two steps that the API and the console share."""

import asyncio

from pydantic import Field

from tallygate.config.fields import Section
from tallygate.config.registry import Canary
from tallygate.core.callers import Actor
from tallygate.registry import records, reports, review
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.candidates import Candidate
from tallygate.registry.readings import Examiner
from tallygate.registry.records import Record
from tallygate.registry.reports import Review
from tallygate.store import Database, Transaction, Vault


class Approval(Section):
    """What to pin."""

    digest: str
    """The `digest` of the review that this credential was last shown."""
    tools: list[str] | None = Field(default=None, max_length=10_000)
    """Only these tools, beside what is pinned already. Default: everything in the review."""
    accept: Acceptance | None = None
    """The contracts to accept for them. Default: none."""
    override: str | None = None
    """Why to approve in spite of findings that block. It goes on the audit record."""
    canary: Canary | None = None
    """Who gets it for now. Default: everybody."""


async def read(examiner: Examiner, tenant: str, actor: Actor, name: str) -> Review:
    database, vault = examiner.database, examiner.vault
    record = await database.read(lambda connection: records.get(connection, vault, tenant, name))
    candidate = await examiner.candidate(record.server)
    await database.write(tenant, lambda tx: review.show(tx, actor, candidate))
    return await _report(database, vault, record, candidate)


async def last_read(
    database: Database, vault: Vault, tenant: str, actor: Actor, name: str
) -> tuple[Record, Review | None]:
    """What `read` last gave this reviewer, against the pins as they are now."""
    record = await database.read(lambda connection: records.get(connection, vault, tenant, name))
    shown = await database.read(lambda connection: review.last_shown(connection, actor, record))
    return record, await _report(database, vault, record, shown) if shown else None


async def _report(database: Database, vault: Vault, record: Record, candidate: Candidate) -> Review:
    peers = await database.read(lambda connection: records.every(connection, vault, record.server.tenant))
    return await asyncio.to_thread(reports.review, record, candidate, peers.get)


def approve(tx: Transaction, vault: Vault, actor: Actor, name: str, approval: Approval) -> Record:
    record = records.get(tx.connection, vault, tx.tenant, name)
    shown = review.check_digest(review.last_shown(tx.connection, actor, record), approval.digest)
    terms = review.Terms(shown.dossier, approval.override, approval.canary)
    return review.approve(tx, vault, actor, name, shown.content, approval.tools, approval.accept, terms)
