"""A tenant's artifacts of every kind, for its admin. The operator's key reaches the model routes."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from tallygate.api.access import Holder, require
from tallygate.api.changes import commit
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.config.fields import Section
from tallygate.config.registry import Canary
from tallygate.core.callers import Caller, Scope
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.registry import Artifact, Kind, decisions, overview
from tallygate.registry.decisions import Decision
from tallygate.registry.overview import Difference, Entry, Report, Standing
from tallygate.store import Database, Transaction, Vault

#: A model route's name may have slashes in it.
_ONE = "/{kind}/{name:path}"

Number = Annotated[int | None, Query(ge=1, le=2**31)]


class VersionApproval(Section):
    """Which version to put in force."""

    digest: str = Field(pattern="^[0-9a-f]{64}$")
    """The `digest` of the version that was reviewed."""
    override: str | None = None
    """Why to approve in spite of findings that block. It goes on the audit record."""


class CanaryApproval(VersionApproval, Canary):
    """Which version to try, and on whom."""


def router(admission: Admission, database: Database, vault: Vault) -> APIRouter:
    routes = APIRouter(prefix="/registry", tags=["registry"])
    admin = require(admission, Scope.ADMIN, Holder.EITHER)
    _add_views(routes, admin, database)
    _add_decisions(routes, admin, database, vault)
    return routes


def _add_views(routes: APIRouter, admin: Any, database: Database) -> None:
    @routes.get("")
    async def list_artifacts(
        caller: Annotated[Caller, admin], kind: Kind | None = None, limit: Limit = 100, cursor: Cursor = None
    ) -> Page[Standing]:
        """By kind, then by name."""
        found = await database.read(lambda c: overview.listing(c, caller.tenant, kind, cursor or "", limit))
        return page_of(found, limit, lambda last: f"{last.kind}/{last.name}")

    @routes.get(f"{_ONE}/history")
    async def list_versions(
        caller: Annotated[Caller, admin], kind: Kind, name: str, limit: Limit = 100, cursor: Number = None
    ) -> Page[Entry]:
        """Newest first."""
        artifact = Artifact(caller.tenant, kind, name)
        found = await database.read(lambda connection: overview.history(connection, artifact, limit, cursor))
        return page_of(found, limit, lambda last: str(last.version))

    @routes.get(f"{_ONE}/diff")
    async def compare_versions(
        caller: Annotated[Caller, admin],
        kind: Kind,
        name: str,
        version: Number = None,
        against: Number = None,
    ) -> Difference:
        """By default, how the version that waits differs from the approved one."""
        artifact = Artifact(caller.tenant, kind, name)
        return await database.read(lambda c: overview.difference(c, artifact, version, against))

    @routes.get(f"{_ONE}/sbom")
    async def read_sbom(
        caller: Annotated[Caller, admin], kind: Kind, name: str, version: Number = None
    ) -> Json:
        """A version's CycloneDX document."""
        return await database.read(lambda c: overview.sbom(c, Artifact(caller.tenant, kind, name), version))

    @routes.get(_ONE)
    async def read_version(
        caller: Annotated[Caller, admin], kind: Kind, name: str, version: Number = None
    ) -> Report:
        """A version with its findings. Default: the one that waits, else the newest in force."""
        return await database.read(lambda c: overview.report(c, Artifact(caller.tenant, kind, name), version))


def _add_decisions(routes: APIRouter, admin: Any, database: Database, vault: Vault) -> None:
    async def decide(caller: Caller, artifact: Artifact, decision: Decision) -> Standing:
        def change(tx: Transaction) -> Standing:
            decision(tx, vault, caller.actor, artifact)
            return overview.standing(tx.connection, artifact)

        return await commit(database, caller.tenant, change)

    async def approve(
        caller: Caller, artifact: Artifact, wanted: VersionApproval, plan: Canary | None
    ) -> Standing:
        decision = partial(decisions.approve, digest=wanted.digest, override=wanted.override, canary=plan)
        return await decide(caller, artifact, decision)

    @routes.post(f"{_ONE}/approve")
    async def approve_version(
        caller: Annotated[Caller, admin], kind: Kind, name: str, wanted: VersionApproval
    ) -> Standing:
        """Gives everybody the version with this digest, which may be an earlier one."""
        return await approve(caller, Artifact(caller.tenant, kind, name), wanted, None)

    @routes.post(f"{_ONE}/canary")
    async def start_canary(
        caller: Annotated[Caller, admin], kind: Kind, name: str, wanted: CanaryApproval
    ) -> Standing:
        """Approves a version for some callers, until it is promoted or rolled back."""
        plan = Canary(**wanted.model_dump(include=set(Canary.model_fields)))
        return await approve(caller, Artifact(caller.tenant, kind, name), wanted, plan)

    @routes.post(f"{_ONE}/promote")
    async def promote_canary(caller: Annotated[Caller, admin], kind: Kind, name: str) -> Standing:
        """Gives everybody the canary."""
        return await decide(caller, Artifact(caller.tenant, kind, name), decisions.promote)

    @routes.post(f"{_ONE}/rollback")
    async def roll_back_version(caller: Annotated[Caller, admin], kind: Kind, name: str) -> Standing:
        """Ends the canary, or with none goes back to the version that was approved before."""
        return await decide(caller, Artifact(caller.tenant, kind, name), decisions.rollback)

    @routes.post(f"{_ONE}/withdraw")
    async def withdraw_artifact(caller: Annotated[Caller, admin], kind: Kind, name: str) -> Standing:
        """Takes it from everybody."""
        return await decide(caller, Artifact(caller.tenant, kind, name), decisions.withdraw)
