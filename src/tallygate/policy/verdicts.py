"""From the rules that matched to one decision. The strictest wins."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from tallygate.core.decisions import Decision, Obligation, Verdict
from tallygate.policy.annotations import OBLIGATIONS, Ask, Ceiling, Meaning
from tallygate.policy.query import Query

_SETTLED = frozenset({"limit_amount", "verify_owner", "confirm_arguments"})


def conclude(allowed: Decision, query: Query, matched: Sequence[Meaning]) -> Decision:
    if denials := [meaning.reason for meaning in matched if meaning.denies]:
        return deny(allowed, denials)
    obligations = tuple(dict.fromkeys(o for meaning in matched for o in meaning.obligations))
    decision = replace(allowed, obligations=obligations)
    for meaning in matched:
        if meaning.ask:
            decision = _ask(decision, query, meaning.ask, meaning.reason)
    return decision


def settle(decision: Decision, query: Query) -> Decision:
    """Meets the obligations that depend only on the query, and denies if any cannot be met at its point.

    What is left is for the enforcement point: mask_field, force_route and high_risk.
    """
    if not decision.obligations:
        return decision
    unmet = [reason for obligation in decision.obligations if (reason := _unmet(obligation, query))]
    if len({o.value for o in decision.obligations if o.kind == "force_route"}) > 1:
        unmet.append("conflicting_routes")
    if unmet:
        return deny(decision, unmet)
    if any(obligation.kind == "confirm_arguments" for obligation in decision.obligations):
        decision = _ask(decision, query, Ask.PERSON, "confirm_arguments")
    return replace(decision, obligations=tuple(o for o in decision.obligations if o.kind not in _SETTLED))


def deny(decision: Decision, reasons: Iterable[str]) -> Decision:
    return replace(decision, verdict=Verdict.DENY, reasons=tuple(dict.fromkeys(reasons)), obligations=())


def _ask(decision: Decision, query: Query, whom: Ask, reason: str) -> Decision:
    reasons = (*(() if decision.verdict is Verdict.ALLOW else decision.reasons), reason)
    if query.terms.approval == "never":
        return deny(decision, reasons)
    reviewer = decision.verdict is Verdict.HUMAN or not _user_may_answer(query, whom)
    verdict = Verdict.HUMAN if reviewer else Verdict.CONFIRM
    return replace(decision, verdict=verdict, reasons=tuple(dict.fromkeys(reasons)))


def _user_may_answer(query: Query, whom: Ask) -> bool:
    if whom is Ask.OWNER:
        return query.owned_by_user
    if whom is Ask.REVIEWER or query.signals.public_input:
        return False
    return whom is Ask.USER or bool(query.caller.user)


def _unmet(obligation: Obligation, query: Query) -> str | None:
    kind = obligation.kind
    if query.point not in OBLIGATIONS.get(kind, ()) or (kind in _SETTLED and query.arguments is None):
        return "obligation_unmet"
    if kind == "limit_amount" and not Ceiling.parse(obligation.value).covers(query):
        return "amount_over_limit"
    if kind == "verify_owner" and not query.owned_by_user:
        return "owner_not_verified"
    return None
