"""What a version of an artifact is, and the states that it passes through."""

from dataclasses import dataclass, field
from datetime import date, datetime, time
from enum import StrEnum
from functools import cached_property
from hashlib import sha256

from msgspec import Struct

from tallygate.config.manifests import Manifest, Permissions
from tallygate.config.registry import Canary
from tallygate.core import clock, jsonio
from tallygate.core.findings import Finding
from tallygate.core.jsonio import Json


class Kind(StrEnum):
    MCP_SERVER = "mcp_server"
    AGENT = "agent"
    SKILL = "skill"
    REMOTE_AGENT = "remote_agent"
    MODEL_ROUTE = "model_route"

    @property
    def noun(self) -> str:
        """How its audit actions and alerts begin."""
        return "server" if self is Kind.MCP_SERVER else self.value


class State(StrEnum):
    #: Submitted, and waiting for a person. At most one version is.
    QUARANTINED = "quarantined"
    #: The same for a server, which is read afresh for each reviewer. Each has at most one such version.
    SHOWN = "shown"
    #: Approved, and in force for some callers. At most one version is.
    CANARY = "canary"
    #: In force for all others. At most one version is.
    APPROVED = "approved"
    SUPERSEDED = "superseded"
    ROLLED_BACK = "rolled_back"
    WITHDRAWN = "withdrawn"


WAITING = (State.QUARANTINED, State.SHOWN)
LIVE = (State.CANARY, State.APPROVED)
PAST = (State.SUPERSEDED, State.ROLLED_BACK, State.WITHDRAWN)


class Dossier(Struct, frozen=True, omit_defaults=True):
    """What a review found out about a version. The version's digest does not cover it."""

    findings: tuple[Finding, ...] = ()
    #: The stages that ran.
    stages: tuple[str, ...] = ()
    #: CycloneDX.
    sbom: Json | None = None
    provenance: Json | None = None
    #: Why it was approved in spite of a finding that blocks.
    override: str | None = None


@dataclass(frozen=True)
class Version:
    number: int
    digest: str
    #: Its manifest, if it has one, is the member `manifest`.
    content: Json
    reviewer: str
    time: int
    state: State
    canary: Canary | None = None
    uses: int = 0
    errors: int = 0
    #: By occasion.
    drift: dict[str, str] = field(default_factory=dict)
    #: It drifted, and is out of use until it is approved again. A server keeps its unchanged reads.
    held: bool = False
    ended_by: str | None = None

    @cached_property
    def manifest(self) -> Manifest:
        return manifest_in(self.content)

    @property
    def permissions(self) -> Permissions | None:
        return self.manifest.permissions

    @cached_property
    def expires_at(self) -> float:
        return start_of(self.manifest.expires)

    @property
    def usable(self) -> bool:
        return not self.held and clock.now() < self.expires_at


def digest_of(content: object) -> str:
    """The same for any order of keys."""
    return sha256(jsonio.canonical(content)).hexdigest()


def with_manifest(content: Json, manifest: Manifest | None) -> Json:
    """The content to pin, so that one digest covers both."""
    declared = manifest.model_dump(mode="json", exclude_defaults=True) if manifest else None
    return {**content, "manifest": declared} if declared else content


def manifest_in(content: Json) -> Manifest:
    return Manifest.model_validate(content.get("manifest"))


def start_of(day: date | None) -> float:
    """In UTC. With no day, never."""
    return clock.from_datetime(datetime.combine(day, time())) if day else float("inf")


def next_date(manifest: Manifest, after: float) -> int | None:
    moments = [start_of(day) for day in (manifest.review_by, manifest.expires) if day]
    return min((int(moment) for moment in moments if moment > after), default=None)
