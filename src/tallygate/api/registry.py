"""A tenant's artifacts of every kind, for its admin. The operator's key reaches the model routes."""

import asyncio
from functools import partial
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from tallygate.api.endpoints import ADMIN_OR_OPERATOR, Call, Routes
from tallygate.api.pages import Cursor, Limit, NumberCursor, Page, page_of
from tallygate.config.fields import Section
from tallygate.config.registry import Canary
from tallygate.core.jsonio import Json
from tallygate.registry import Artifact, Kind, decisions, lifecycle, overview
from tallygate.registry.decisions import Decision
from tallygate.registry.overview import Difference, Entry, Report, Standing
from tallygate.store import Transaction

routes = Routes("/registry", "registry", ADMIN_OR_OPERATOR)

#: A model route's name may have slashes in it, so the route that ends with this comes after the longer ones.
_ONE = "/{kind}/{name:path}"

Number = Annotated[int | None, Field(ge=1, le=2**31)]


class VersionApproval(Section):
    """Which version to put in force."""

    digest: str = Field(pattern="^[0-9a-f]{64}$")
    """The `digest` of the version that was reviewed."""
    override: str | None = None
    """Why to approve in spite of findings that block. It goes on the audit record."""


class CanaryApproval(VersionApproval, Canary):
    """Which version to try, and on whom."""


@routes("GET")
async def list_artifacts(
    call: Call, kind: Kind | None = None, limit: Limit = 100, cursor: Cursor = None
) -> Page[Standing]:
    """By kind, then by name."""
    found = await call.read(lambda c: overview.listing(c, call.tenant, kind, cursor or "", limit))
    return page_of(found, limit, lambda last: f"{last.kind}/{last.name}")


@routes("GET", f"{_ONE}/history")
async def list_versions(
    call: Call, kind: Kind, name: str, limit: Limit = 100, cursor: NumberCursor = None
) -> Page[Entry]:
    """Newest first."""
    artifact, before = Artifact(call.tenant, kind, name), int(cursor) if cursor else None
    found = await call.read(lambda connection: overview.history(connection, artifact, limit, before))
    return page_of(found, limit, lambda last: str(last.version))


@routes("GET", f"{_ONE}/diff")
async def compare_versions(
    call: Call, kind: Kind, name: str, version: Number = None, against: Number = None
) -> Difference:
    """By default, how the version that waits differs from the approved one."""
    artifact = Artifact(call.tenant, kind, name)
    pair = await call.read(lambda connection: overview.comparison(connection, artifact, version, against))
    return await asyncio.to_thread(pair.difference)


@routes("GET", f"{_ONE}/sbom")
async def read_sbom(call: Call, kind: Kind, name: str, version: Number = None) -> Json:
    """A version's CycloneDX document."""
    return await call.read(lambda c: overview.sbom(c, Artifact(call.tenant, kind, name), version))


@routes("GET", _ONE)
async def read_version(
    call: Call, kind: Kind, name: str, version: Number = None, digest: str | None = None
) -> Report:
    """By its number or its digest. Default: the one that waits, else the newest in force."""
    artifact = Artifact(call.tenant, kind, name)

    def read(connection: Connection) -> Report:
        if digest and version is None:
            overview.require(connection, artifact)
            return overview.report(connection, artifact, lifecycle.find(connection, artifact, digest).number)
        return overview.report(connection, artifact, version)

    return await call.read(read)


@routes("POST", f"{_ONE}/approve")
async def approve_version(call: Call, kind: Kind, name: str, wanted: VersionApproval) -> Standing:
    """Gives everybody the version with this digest, which may be an earlier one."""
    return await _decide(call, kind, name, _approval(wanted, None))


@routes("POST", f"{_ONE}/canary")
async def start_canary(call: Call, kind: Kind, name: str, wanted: CanaryApproval) -> Standing:
    """Approves a version for some callers, until it is promoted or rolled back."""
    plan = Canary(**wanted.model_dump(include=set(Canary.model_fields)))
    return await _decide(call, kind, name, _approval(wanted, plan))


@routes("POST", f"{_ONE}/promote")
async def promote_canary(call: Call, kind: Kind, name: str) -> Standing:
    """Gives everybody the canary."""
    return await _decide(call, kind, name, decisions.promote)


@routes("POST", f"{_ONE}/rollback")
async def roll_back_version(call: Call, kind: Kind, name: str) -> Standing:
    """Ends the canary, or with none goes back to the version that was approved before."""
    return await _decide(call, kind, name, decisions.rollback)


@routes("POST", f"{_ONE}/withdraw")
async def withdraw_artifact(call: Call, kind: Kind, name: str) -> Standing:
    """Takes it from everybody."""
    return await _decide(call, kind, name, decisions.withdraw)


def _approval(wanted: VersionApproval, plan: Canary | None) -> Decision:
    return partial(decisions.approve, digest=wanted.digest, override=wanted.override, canary=plan)


async def _decide(call: Call, kind: Kind, name: str, decision: Decision) -> Standing:
    artifact = Artifact(call.tenant, kind, name)

    def change(tx: Transaction) -> Standing:
        decision(tx, call.site.vault, call.actor, artifact)
        return overview.standing(tx.connection, artifact)

    return await call.commit(change)
