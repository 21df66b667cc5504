"""What observe mode takes out of a decision, and what it never does."""

from tallygate.core.decisions import Decision
from tallygate.core.jsonio import Json
from tallygate.policy.annotations import Meaning
from tallygate.policy.query import Point, Query
from tallygate.policy.rules import Rule

#: The reasons that keep one party from another's objects, and a run within its limits.
ALWAYS_ENFORCED = frozenset(
    {"resource_other_tenant", "resource_not_owned", "run_read_only", "run_needs_reviewer", "run_rules_only"}
)
#: Obligations that can only stop a call. The others shape it, or check its owner.
_WAIVED_OBLIGATIONS = ("limit_amount", "confirm_arguments")


def applies(query: Query) -> bool:
    """What is remembered would outlast the mode."""
    return query.point is not Point.MEMORY


def kept(rule: Rule) -> Meaning:
    meaning = rule.meaning
    if meaning.reason in ALWAYS_ENFORCED:
        return meaning
    obligations = tuple(o for o in meaning.obligations if o.kind not in _WAIVED_OBLIGATIONS)
    return meaning._replace(denies=False, ask=None, obligations=obligations)


def detail(decision: Decision) -> Json:
    """For the call's audit event, and for its client."""
    waived = decision.waived
    return {"would": waived.verdict.value, "would_reasons": list(waived.reasons)} if waived else {}
