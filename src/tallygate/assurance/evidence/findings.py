"""Says in a sentence what each part of the evidence shows, and what it leaves out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tallygate import assurance, audit
from tallygate.assurance import suites
from tallygate.assurance.drills import Drill, Review
from tallygate.assurance.evidence.sources import Evaluation
from tallygate.registry.overview import Standing
from tallygate.threats import Checked, Model

#: `open`: nothing failed, but a part was left out or waits for a person.
Status = Literal["passed", "open", "failed", "not_run"]

_NO_STORE = "There is no installation here."


@dataclass(frozen=True)
class Finding:
    status: Status
    summary: str
    gap: str | None = None


def of_redteam(report: assurance.Report | None) -> Finding:
    if report is None or not report.verdicts:
        return Finding("not_run", "No case was played.", "The red-team suite was not run.")
    counts, gaps = report.counts(), []
    summary = "{passed} of {cases} cases passed; {failed} failed, {accepted} accepted, {untried} untried."
    built_in = assurance.load([])
    if absent := {case.id for case in built_in} - {verdict.id for verdict in report.verdicts}:
        gaps.append(f"{len(absent)} built-in red-team cases are not in the results that were given.")
    elif len(report.verdicts) == len(built_in) and report.digest != suites.digest(built_in):
        gaps.append("The red-team results are of another version of the built-in cases.")
    if counts["untried"]:
        gaps.append(f"{counts['untried']} red-team cases reached no control, so they show nothing.")
    status = _status(report.failed, gaps or counts["accepted"])
    return Finding(status, summary.format_map(counts), " ".join(gaps) or None)


def of_requirements(checked: Checked) -> Finding:
    standings = checked.requirements.values()
    counts = Counter(standing.status for standing in standings)
    tests = {test: outcome for standing in standings for test, outcome in standing.tests.items()}
    left = sum(outcome in ("skipped", "not_run") for outcome in tests.values())
    summary = (
        f"{counts['passed'] + counts['partial']} of {len(standings)} have a passing test and no failing one."
    )
    gap = (
        f"{left} of the {len(tests)} tests that the threat model names were skipped or not run. "
        "Give their results with --junit."
    )
    return Finding(_status(counts["failed"] + counts["untested"], left), summary, gap if left else None)


def of_risks(model: Model) -> Finding:
    risks = model.accepted_risks.values()
    expired = sum(risk.expired for risk in risks)
    return Finding(_status(expired), f"{len(risks)} are accepted, and {expired} of those have expired.")


def of_surface(checked: Checked) -> Finding:
    if checked.changes is None:
        return Finding("not_run", "There was no review to compare with.")
    waiting = sum(change.asks_for_review for change in checked.changes)
    summary = (
        f"Changes that ask for review: {waiting}." if waiting else "Nothing is new since the last review."
    )
    return Finding(_status(waiting), summary)


def of_queries(model: Model, checked: Checked) -> Finding:
    if not checked.evidence:
        return Finding("not_run", _NO_STORE if checked.evidence is None else "The threat model has none.")
    unmet = sum(not model.queries[name].met_by(answer.count) for name, answer in checked.evidence.items())
    found = sum(bool(answer.count) for answer in checked.evidence.values())
    summary = f"{found} of {len(checked.evidence)} found events, and {unmet} are outside their bounds."
    return Finding(_status(unmet, not found), summary)


def of_chains(
    chains: Sequence[audit.Verdict] | None, witnessed: Sequence[str], unsigned: Sequence[str]
) -> Finding:
    if chains is None:
        return Finding("not_run", _NO_STORE)
    broken, events = sum(not chain.ok for chain in chains), sum(chain.events for chain in chains)
    alone = sum(chain.tenant not in witnessed for chain in chains)
    summary = f"{len(chains) - broken} of {len(chains)} chains are whole, with {events:,} sound events."
    if unsigned:
        summary += f" These are not checkpoints that the gateway signed: {', '.join(unsigned)}."
    gap = (
        f"{alone} of {len(chains)} audit chains were not held against a checkpoint kept elsewhere, so "
        "whoever controls this machine could have rewritten them. Export some, or use --checkpoint."
    )
    return Finding(_status(broken or unsigned, alone), summary, gap if alone else None)


def of_artifacts(artifacts: Sequence[Standing] | None) -> Finding:
    if not artifacts:
        return Finding("not_run", _NO_STORE if artifacts is None else "None is in force.")
    waiting = sum(one.status not in ("approved", "canary") for one in artifacts)
    summary = f"{len(artifacts)} are pinned by digest; {waiting} drifted, expired or due for review."
    return Finding(_status(False, waiting), summary)


def of_enforcement(observed: Sequence[str] | None) -> Finding:
    if observed is None:
        return Finding("not_run", _NO_STORE)
    if not observed:
        return Finding("passed", "No tenant is in observe mode.")
    gap = "For tenants in observe mode, flow and policy stop nothing, whatever the red-team cases show."
    return Finding("open", f"In observe mode: {', '.join(observed)}.", gap)


def of_drills(reviews: Sequence[Review]) -> Finding:
    absent = [drill for drill in Drill if drill not in {review.drill for review in reviews}]
    gap = f"These drills have no review here: {', '.join(absent)}. Run `tallygate drill`." if absent else None
    if not reviews:
        return Finding("not_run", "No review was found.", gap)
    met = [one.met for review in reviews for one in review.measures if one.met is not None]
    return Finding(_status(not all(met), absent), f"{sum(met)} of {len(met)} objectives were met.", gap)


def of_evaluations(evaluations: Sequence[Evaluation] | None) -> Finding:
    """They are the tenants' own, and anybody with the scope can post one, so they fail no report."""
    if not evaluations:
        return Finding("not_run", "None is stored.")
    failures = sum(one.open for one in evaluations)
    return Finding(_status(False, failures), f"{len(evaluations)} series, with {failures} open failures.")


def _status(failed: object, unfinished: object = False) -> Status:
    return "failed" if failed else "open" if unfinished else "passed"
