"""What a person is told about artifacts of any kind."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import Connection

from tallygate.config.registry import Canary
from tallygate.core import clock
from tallygate.core.errors import NotFound, quoted
from tallygate.core.findings import verdict
from tallygate.core.jsonio import Json
from tallygate.registry import artifacts, differences, records
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import LIVE, PAST, WAITING, Kind, State, Version, start_of

CONTEXT_LINES = 3

Status = Literal["quarantined", "canary", "approved", "review_due", "drifted", "held", "expired", "withdrawn"]


@dataclass(frozen=True)
class Standing:
    tenant: str
    kind: Kind
    name: str
    status: Status
    #: The version in force for everybody outside a canary, and its digest.
    version: int | None
    digest: str | None
    canary: int | None
    #: The version that waits for a person.
    waiting: int | None


@dataclass(frozen=True)
class Entry:
    version: int
    digest: str
    state: State
    #: Who submitted it, or once it is approved, who did that.
    by: str
    at: str
    ended_by: str | None
    manifest: Json
    canary: Canary | None
    #: As a canary.
    uses: int
    errors: int
    drift: list[str]


@dataclass(frozen=True)
class Report(Entry):
    artifact: Standing
    content: Json
    verdict: str
    findings: list[Json]
    stages: list[str]
    provenance: Json | None
    override: str | None


@dataclass(frozen=True)
class Difference:
    #: None stands for nothing, before a first version.
    old: int | None
    new: int
    #: Each marked ' ', '+' or '-', with nothing invisible.
    lines: list[str]


class Comparison(NamedTuple):
    old: Version | None
    new: Version

    def difference(self) -> Difference:
        """Slow for a large version, so it needs no connection."""
        old, new = self
        # A server's review has drafts where its approval has contracts.
        left_out = ("drafts", "pack", "contracts") if State.SHOWN in (new.state, old and old.state) else ()
        before, after = (one and {k: v for k, v in one.content.items() if k not in left_out} for one in self)
        lines = differences.marked(before, after, context=CONTEXT_LINES)
        return Difference(old.number if old else None, new.number, lines)


def listing(connection: Connection, tenant: str, kind: Kind | None, after: str, limit: int) -> list[Standing]:
    """In the order of `KIND/NAME`, from `after` on."""
    found = {
        f"{one}/{name}": Artifact(tenant, one, name)
        for one in ([kind] if kind else Kind)
        for name in _names(connection, tenant, one)
    }
    return [standing(connection, found[key]) for key in sorted(key for key in found if key > after)[:limit]]


def require(connection: Connection, artifact: Artifact) -> None:
    if artifact.name not in _names(connection, artifact.tenant, artifact.kind):
        raise artifact.missing()


def standing(connection: Connection, artifact: Artifact) -> Standing:
    approved, canary = artifact.approved(connection), artifact.latest(connection, State.CANARY)
    waiting = _waiting(connection, artifact)
    if artifact.kind is Kind.MCP_SERVER:
        origin = records.origin_of(connection, artifact)
        approved, canary, waiting = (records.at(origin, one) for one in (approved, canary, waiting))
    if live := approved or canary:
        status = _status(live, trying=canary is not None)
    else:
        last = None if waiting else artifact.latest(connection)
        status = "withdrawn" if last and last.state in (State.WITHDRAWN, State.ROLLED_BACK) else "quarantined"
    number, tried, next_up = (one.number if one else None for one in (approved, canary, waiting))
    digest = approved.digest if approved else None
    return Standing(artifact.tenant, artifact.kind, artifact.name, status, number, digest, tried, next_up)


def history(connection: Connection, artifact: Artifact, limit: int, before: int | None = None) -> list[Entry]:
    require(connection, artifact)
    return [_entry(version) for version in artifact.history(connection, limit, before)]


def report(connection: Connection, artifact: Artifact, number: int | None = None) -> Report:
    version = chosen(connection, artifact, number)
    dossier = artifact.dossier(connection, version)
    return Report(
        **vars(_entry(version)),
        artifact=standing(connection, artifact),
        content=version.content,
        verdict=verdict(dossier.findings),
        findings=list(msgspec.to_builtins(dossier.findings)),
        stages=list(dossier.stages),
        provenance=dossier.provenance,
        override=dossier.override,
    )


def comparison(
    connection: Connection, artifact: Artifact, number: int | None = None, against: int | None = None
) -> Comparison:
    """By default against the approved version, and that one against the version before it."""
    new = chosen(connection, artifact, number)
    old = artifact.approved(connection) if against is None else chosen(connection, artifact, against)
    if against is None and old and old.number == new.number:
        old = next(iter(artifact.history(connection, 1, new.number, *PAST)), None)
    return Comparison(old, new)


def sbom(connection: Connection, artifact: Artifact, number: int | None = None) -> Json:
    version = chosen(connection, artifact, number)
    if found := artifact.dossier(connection, version).sbom:
        return found
    raise NotFound(f"version {version.number} of {quoted(artifact.name)} has no SBOM", code="no_sbom")


def _names(connection: Connection, tenant: str, kind: Kind) -> set[str]:
    """A server is in quarantine from the moment that it is declared, before anybody has read it."""
    return (
        records.names(connection, tenant)
        if kind is Kind.MCP_SERVER
        else artifacts.names(connection, tenant, kind)
    )


def chosen(connection: Connection, artifact: Artifact, number: int | None) -> Version:
    """By default the one that a person has to decide on next."""
    require(connection, artifact)
    if number is not None:
        if version := artifact.latest(connection, version=number):
            return version
        raise NotFound(f"{quoted(artifact.name)} has no version {number}")
    if (
        version := _waiting(connection, artifact)
        or artifact.latest(connection, *LIVE)
        or artifact.latest(connection)
    ):
        return version
    hint = f"see: tallygate server review {artifact.tenant}/{artifact.name}"
    raise NotFound(f"{quoted(artifact.name)} has not been read yet", code="no_version", hint=hint)


def _waiting(connection: Connection, artifact: Artifact) -> Version | None:
    """One reviewer's reading of a server no longer waits once a later one has been approved."""
    newest = artifact.latest(connection, *WAITING, *LIVE)
    return newest if newest and newest.state in WAITING else None


def _status(version: Version, *, trying: bool) -> Status:
    gravest_first: list[tuple[Status, object]] = [
        ("expired", version.expires_at <= clock.now()),
        ("canary", trying),
        ("held", version.held),
        ("drifted", version.drift),
        ("review_due", start_of(version.manifest.review_by) <= clock.now()),
    ]
    return next((status for status, holds in gravest_first if holds), "approved")


def _entry(version: Version) -> Entry:
    return Entry(
        version=version.number,
        digest=version.digest,
        state=version.state,
        by=version.reviewer,
        at=clock.iso(version.time),
        ended_by=version.ended_by,
        manifest=version.content.get("manifest", {}),
        canary=version.canary,
        uses=version.uses,
        errors=version.errors,
        drift=list(version.drift.values()),
    )
