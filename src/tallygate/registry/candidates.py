"""A version on its way to a reviewer, and the stages that it passes."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from msgspec import structs

from tallygate.config.manifests import Manifest
from tallygate.core.errors import Refusal
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import Dossier, manifest_in

log = logging.getLogger("tallygate")

#: Past this many, the least severe are dropped.
MAX_FINDINGS = 1000
_GRAVEST_FIRST = (Severity.BLOCK, Severity.REVIEW, Severity.NOTE)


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
        distinct = dict.fromkeys((*self.dossier.findings, *findings))
        kept = sorted(distinct, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))[:MAX_FINDINGS]
        return replace(self, dossier=structs.replace(self.dossier, findings=tuple(kept), **members))


class Stage(NamedTuple):
    name: str
    #: Returns `candidate.adding(...)`. It never changes the content.
    run: Callable[[Candidate], Awaitable[Candidate]]


async def examine(candidate: Candidate, stages: Sequence[Stage]) -> Candidate:
    """Runs the stages in order. One that cannot run blocks."""
    for stage in stages:
        try:
            candidate = await stage.run(candidate)
        except Refusal as refusal:
            candidate = candidate.adding([_failed(stage, str(refusal))])
        except Exception:
            log.exception("the stage %r failed on %s", stage.name, candidate.artifact)
            candidate = candidate.adding([_failed(stage, "see the gateway's log")])
        else:
            candidate = candidate.adding(stages=(*candidate.dossier.stages, stage.name))
    return candidate


def _failed(stage: Stage, why: str) -> Finding:
    return Finding("stage_failed", Severity.BLOCK, stage.name, f"this check could not run: {why}")
