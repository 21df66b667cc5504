"""The stage that compares a candidate's manifest with the approved one."""

from tallygate.registry.candidates import Candidate, Stage
from tallygate.store import Database


def stage(database: Database) -> Stage:
    async def compare(candidate: Candidate) -> Candidate:
        from tallygate.supply.permissions import check_update

        approved = await database.read(candidate.artifact.approved)
        return candidate.adding(check_update(approved.manifest, candidate.manifest) if approved else ())

    return Stage("update", compare)
