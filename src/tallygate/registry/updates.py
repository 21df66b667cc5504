"""The stage that compares a candidate with the approved version."""

from collections.abc import Iterator

from tallygate.core.findings import Finding, Severity
from tallygate.registry.candidates import Candidate, Stage
from tallygate.registry.versions import Kind, Version
from tallygate.store import Database

STAGE = "update"


def stage(database: Database) -> Stage:
    async def compare(candidate: Candidate) -> Candidate:
        approved = await database.read(candidate.artifact.approved)
        return candidate.adding(of_manifest(candidate, approved) if approved else ())

    return Stage(STAGE, compare)


def of_manifest(candidate: Candidate, approved: Version) -> Iterator[Finding]:
    from tallygate.supply.permissions import check_update

    always_confined = candidate.artifact.kind is Kind.SKILL
    return check_update(approved.manifest, candidate.manifest, always_confined=always_confined)


def widened(place: str, what: str) -> Finding:
    return Finding("permissions_widened", Severity.REVIEW, place, f"the update asks to {what}")
