"""Holds a model against test results, the calendar, the audit record and the surface. It does no I/O."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from tallygate.config import Problem
from tallygate.threats.evidence import Answer
from tallygate.threats.loading import Loaded
from tallygate.threats.results import Outcome, Results
from tallygate.threats.reviews import Change

#: `partial`: a test passed and none failed, but others were skipped or not run.
Status = Literal["passed", "partial", "untested", "failed"]


@dataclass(frozen=True)
class Standing:
    status: Status
    tests: dict[str, Outcome]


@dataclass(frozen=True)
class Checked:
    ok: bool
    problems: list[Problem]
    requirements: dict[str, Standing]
    #: None if there was no record to ask.
    evidence: Mapping[str, Answer] | None
    #: None if the surface was not compared.
    changes: list[Change] | None
    needs_review: bool
    #: The accepted risks that those changes reopen.
    reopened: list[str]


def check(
    loaded: Loaded, results: Results, evidence: Mapping[str, Answer] | None, changes: list[Change] | None
) -> Checked:
    model = loaded.model
    standings = {name: _standing(one.tests, results) for name, one in model.requirements.items()}
    problems = [*_unproven(loaded, standings), *_unmet(loaded, evidence or {}), *_expired(loaded)]
    kinds = {change.kind for change in changes or () if change.asks_for_review}
    reopened = [name for name, risk in model.accepted_risks.items() if kinds.intersection(risk.reopened_by)]
    return Checked(not (problems or kinds), problems, standings, evidence, changes, bool(kinds), reopened)


def _standing(tests: list[str], results: Results) -> Standing:
    outcomes = {test: results.outcome(test) for test in tests}
    seen = set(outcomes.values())
    if "failed" in seen:
        return Standing("failed", outcomes)
    if "passed" in seen:
        return Standing("passed" if len(seen) == 1 else "partial", outcomes)
    return Standing("untested", outcomes)


def _unproven(loaded: Loaded, standings: Mapping[str, Standing]) -> Iterator[Problem]:
    for name, standing in standings.items():
        if standing.status == "untested":
            skipped = "skipped" in standing.tests.values()
            hint = "a skipped test does not count" if skipped else "none of its tests is in the results"
            yield loaded.document.problem(("requirements", name), "it has no passing test", hint)
        for index, test in enumerate(loaded.model.requirements[name].tests):
            if standing.tests[test] == "failed":
                yield loaded.document.problem(("requirements", name, "tests", index), f"{test} failed")


def _unmet(loaded: Loaded, evidence: Mapping[str, Answer]) -> Iterator[Problem]:
    for name, answer in evidence.items():
        query = loaded.model.queries[name]
        if not query.met_by(answer.count):
            bound = f"under {query.at_least}" if answer.count < query.at_least else f"over {query.at_most}"
            message = f"the count of such events in {query.days} days is {answer.count}, which is {bound}"
            hint = f"see {', '.join(answer.examples)}" if answer.examples else None
            yield loaded.document.problem(("queries", name), message, hint)


def _expired(loaded: Loaded) -> Iterator[Problem]:
    for name, risk in loaded.model.accepted_risks.items():
        if risk.expired:
            message = f"its acceptance expired on {risk.expires}"
            hint = f"ask {risk.owner!r} to close it or to have it accepted again"
            yield loaded.document.problem(("accepted_risks", name, "expires"), message, hint)
