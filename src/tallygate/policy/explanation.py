"""Why a past decision came out as it did, and what another policy would have said."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tallygate.core import jsonio
from tallygate.core.decisions import Verdict
from tallygate.core.errors import NotFound, Refusal
from tallygate.policy import recording, versions
from tallygate.policy.engine import Policy
from tallygate.policy.past import Decided, Past
from tallygate.policy.rules import Rule
from tallygate.policy.values import Unreadable

MAX_CHANGES_LISTED = 1000


@dataclass(frozen=True)
class Citation:
    file: str
    line: int
    reason: str
    #: It could not be evaluated, which denies.
    failed: bool
    text: str


@dataclass
class Explanation:
    event: str
    time: str
    action: str
    resource: str | None
    run: str | None
    outcome: str
    reasons: list[str]
    #: The policy's verdict. A check before or after it may still have refused the call.
    decision: str | None
    policy: str | None
    approval: str | None
    revision: int | None = None
    #: Those that matched or failed. What no rule forbids is allowed.
    rules: list[Citation] = field(default_factory=list)
    #: What the policy was told.
    input: dict[str, Any] | None = None
    #: What is missing from this explanation, and why.
    note: str | None = None


@dataclass(frozen=True)
class Change:
    event: str
    time: str
    resource: str | None
    before: str
    after: str
    reasons: tuple[str, ...]


@dataclass
class Replay:
    policy: str
    replayed: int = 0
    #: Calls whose input has expired, was erased, or was too large to keep the part that a rule reads.
    skipped: int = 0
    stricter: int = 0
    looser: int = 0
    #: How many calls get each verdict from the candidate.
    verdicts: Counter[str] = field(default_factory=Counter)
    changes: list[Change] = field(default_factory=list)


def explain(past: Past, seq: int) -> Explanation:
    decided = past.event(seq)
    event, detail = decided.event, decided.detail
    told = Explanation(
        decided.id,
        event["time"],
        event["action"],
        event.get("resource"),
        event.get("run"),
        event["outcome"],
        event.get("reasons", []),
        detail.get("decision"),
        detail.get("policy"),
        detail.get("approval"),
    )
    revision = None
    with suppress(NotFound):
        revision = versions.find(past.connection, past.tenant, told.policy or "")
        told.revision = revision.number
    if "payload" not in detail:
        told.note = "no input to the policy was recorded with this event"
    elif decided.query is None:
        told.note = "its input has expired or been erased"
    else:
        told.input = jsonio.parse(recording.encode(decided.query), exact=True)
        if revision is None or (policy := revision.policy()).version != told.policy:
            told.note = "it was decided under a built-in policy that this release no longer has"
            return told
        try:
            findings = policy.consult(decided.query, decided.time)
        except Refusal as refusal:
            told.note = f"the rules cannot read its input: {refusal}"
        else:
            told.rules = [_cite(r, r in findings.failed) for r in (*findings.failed, *findings.matched)]
            bounds = [rule.meaning.bound for rule in findings.matched if rule.meaning.bound]
            if bounds and not any(bound.covers(decided.query) for bound in bounds):
                told.note = "a bound matched, but does not cover this amount and currency"
    return told


def replay(past: Past, candidate: Policy, limit: int) -> Replay:
    """Each call is judged alone, at its own time. What a different answer would have led to is not known."""
    report, order = Replay(candidate.version), list(Verdict)
    for call in past.calls(limit):
        decision = candidate.decide(call.query, call.time) if call.query else None
        if decision is None or (_shortened(call) and Unreadable.code in decision.reasons):
            report.skipped += 1
            continue
        report.replayed += 1
        report.verdicts[decision.verdict] += 1
        before = call.detail["decision"]
        step = order.index(decision.verdict) - order.index(before)
        report.stricter += step > 0
        report.looser += step < 0
        if step and len(report.changes) < MAX_CHANGES_LISTED:
            where = (call.id, call.event["time"], call.event.get("resource"))
            report.changes.append(Change(*where, before, decision.verdict, decision.reasons))
    return report


def _shortened(call: Decided) -> bool:
    return bool(call.query and call.query.omitted)


def _cite(rule: Rule, failed: bool) -> Citation:
    return Citation(rule.file, rule.statement.line, rule.meaning.reason, failed, rule.statement.text)
