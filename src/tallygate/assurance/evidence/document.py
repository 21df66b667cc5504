"""The evidence, and its two forms."""

from dataclasses import dataclass
from functools import cached_property
from importlib import metadata

from tallygate import audit, threats
from tallygate.assurance import reports
from tallygate.assurance.drills import Review
from tallygate.assurance.evidence import findings
from tallygate.assurance.evidence.findings import Finding
from tallygate.assurance.evidence.sources import Evaluation
from tallygate.assurance.runner import Report
from tallygate.core.jsonio import Json
from tallygate.registry.overview import Standing
from tallygate.threats.reviews import Snapshot

TITLES = {
    "redteam": "Red team",
    "requirements": "Requirements",
    "risks": "Accepted risks",
    "surface": "Reviewed surface",
    "queries": "Evidence queries",
    "audit": "Audit record",
    "artifacts": "Artifacts in force",
    "enforcement": "Enforcement",
    "drills": "Drills",
    "evals": "Evaluations",
}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What comes from the store is None where there is no installation."""

    made_at: str
    model: threats.Model
    checked: threats.Checked
    reviewed: Snapshot | None
    redteam: Report | None
    drills: list[Review]
    chains: list[audit.Verdict] | None
    #: The chains that have a checkpoint from elsewhere, and what stood among those with no good signature.
    witnessed: list[str]
    unsigned: list[str]
    public_key: str | None
    artifacts: list[Standing] | None
    evaluations: list[Evaluation] | None
    #: The tenants in observe mode.
    observed: list[str] | None
    #: The SHA-256 of each file that was read.
    inputs: dict[str, str]
    #: What could not be read, in sentences.
    unread: list[str]

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return {
            "redteam": findings.of_redteam(self.redteam),
            "requirements": findings.of_requirements(self.checked),
            "risks": findings.of_risks(self.model),
            "surface": findings.of_surface(self.checked),
            "queries": findings.of_queries(self.model, self.checked),
            "audit": findings.of_chains(self.chains, self.witnessed, self.unsigned),
            "artifacts": findings.of_artifacts(self.artifacts),
            "enforcement": findings.of_enforcement(self.observed),
            "drills": findings.of_drills(self.drills),
            "evals": findings.of_evaluations(self.evaluations),
        }

    @property
    def failed(self) -> list[str]:
        return [TITLES[name] for name, finding in self.findings.items() if finding.status == "failed"]

    @property
    def gaps(self) -> list[str]:
        return [*self.unread, *(finding.gap for finding in self.findings.values() if finding.gap)]

    @property
    def headline(self) -> str:
        if self.failed:
            return f"Failed: {', '.join(self.failed).lower()}"
        return "Nothing failed, but not everything was checked" if self.gaps else "Nothing failed"

    def summary(self) -> Json:
        return {
            "ok": not self.failed,
            "complete": not self.gaps,
            "findings": self.findings,
            "gaps": self.gaps,
        }


def as_json(evidence: Evidence) -> Json:
    return evidence.summary() | {
        "made_at": evidence.made_at,
        "version": metadata.version("tallygate"),
        "inputs": evidence.inputs,
        "redteam": evidence.redteam and evidence.redteam.as_json(),
        "threats": {**vars(evidence.checked), "model": evidence.model.model_dump(mode="json")},
        "reviewed": evidence.reviewed,
        "audit": {
            "public_key": evidence.public_key,
            "chains": evidence.chains,
            "witnessed": evidence.witnessed,
            "unsigned": evidence.unsigned,
        },
        "artifacts": evidence.artifacts,
        "observed": evidence.observed,
        "drills": [review.as_json() for review in evidence.drills],
        "evals": evidence.evaluations,
    }


def html(evidence: Evidence, json_digest: str) -> str:
    return reports.render(
        "evidence.html",
        evidence=evidence,
        model=evidence.model,
        checked=evidence.checked,
        titles=TITLES,
        diagram=threats.svg(evidence.model),
        figures=evidence.redteam and reports.figures(evidence.redteam.metrics)["Attacks"],
        categories=evidence.redteam and reports.by_category(evidence.redteam),
        version=metadata.version("tallygate"),
        json_digest=json_digest,
    )
