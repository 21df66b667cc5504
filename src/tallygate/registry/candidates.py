"""A version on its way to a reviewer, and the stages that it passes."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from msgspec import structs

from tallygate.config.manifests import Manifest
from tallygate.core.errors import Refusal
from tallygate.core.findings import Finding, Severity, gravest_first
from tallygate.core.jsonio import Json
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import Dossier, Version, manifest_in

log = logging.getLogger("tallygate")

#: Past this many, the least severe are dropped.
MAX_FINDINGS = 1000


@dataclass(frozen=True)
class Candidate:
    artifact: Artifact
    #: What an approval pins. `with_manifest` puts the manifest in.
    content: Json
    dossier: Dossier = field(default_factory=Dossier)
    #: A skill's, by path. Its content has only their digests.
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def manifest(self) -> Manifest:
        return manifest_in(self.content)

    def adding(self, findings: Iterable[Finding] = (), **members: Any) -> "Candidate":
        """With more findings, and with other members of its dossier set."""
        kept = gravest_first((*self.dossier.findings, *findings), MAX_FINDINGS)
        return replace(self, dossier=structs.replace(self.dossier, findings=tuple(kept), **members))


class Stage(NamedTuple):
    name: str
    #: Returns `candidate.adding(...)`. It never changes the content.
    run: Callable[[Candidate], Awaitable[Candidate]]


class Check(NamedTuple):
    """A stage that does no I/O, so that it can run inside the transaction that applies the config file."""

    name: str
    #: Is given the approved version too.
    run: Callable[[Candidate, Version | None], Iterable[Finding]]


async def examine(candidate: Candidate, stages: Sequence[Stage]) -> Candidate:
    """Runs the stages in order. One that cannot run blocks."""
    for stage in stages:
        try:
            candidate = _passed(await stage.run(candidate), stage.name)
        except Exception as error:  # noqa: BLE001 - `_failed` logs it
            candidate = _failed(candidate, stage.name, error)
    return candidate


def examine_now(candidate: Candidate, approved: Version | None, checks: Sequence[Check]) -> Candidate:
    for check in checks:
        try:
            candidate = _passed(candidate.adding(check.run(candidate, approved)), check.name)
        except Exception as error:  # noqa: BLE001 - `_failed` logs it
            candidate = _failed(candidate, check.name, error)
    return candidate


def _passed(candidate: Candidate, stage: str) -> Candidate:
    return candidate.adding(stages=(*candidate.dossier.stages, stage))


def _failed(candidate: Candidate, stage: str, error: Exception) -> Candidate:
    why = str(error)
    if not isinstance(error, Refusal):
        log.error("the stage %r failed on %s", stage, candidate.artifact, exc_info=error)
        why = "see the gateway's log"
    return candidate.adding(
        [Finding("stage_failed", Severity.BLOCK, stage, f"this check could not run: {why}")]
    )
