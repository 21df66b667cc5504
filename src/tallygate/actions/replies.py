"""What the model is told when a call gives no result. Each says what to do next, and never quotes data."""

from collections.abc import Sequence

from tallygate.actions.action import OUTCOME, explain
from tallygate.core.errors import NotFound, Refusal
from tallygate.core.jsonio import Json
from tallygate.policy.values import PLACES
from tallygate.upstreams.mcp import Result

#: An object of another tenant or user gets the answer of one that is not there.
_FOREIGN = frozenset({"resource_other_tenant", "resource_not_owned", "owner_not_verified"})
#: The caller is not told that a detector fired.
_RENAMED = {"injection_suspected": "tainted_write"}
_EXPLAINED = {
    "resource_state": "the object is not in a state that allows it",
    "policy_unreadable_input": (
        f"the policy could not read the arguments; round each number to at most {PLACES} decimal places, "
        "or else send less"
    ),
}


def no_such_resource() -> NotFound:
    return NotFound("there is no such object for this user", code="resource_not_found")


def denied(refusal: Refusal) -> Result:
    return _reply("denied", f"The call did not run: {explain(refusal)}.", [refusal.code])


def forbidden(reasons: Sequence[str]) -> Result:
    if _FOREIGN.intersection(reasons):
        return denied(no_such_resource())
    shown = _shown(reasons)
    why = next((_EXPLAINED[code] for code in shown if code in _EXPLAINED), "the policy does not allow it")
    return _reply("denied", f"The call did not run: {why} ({', '.join(shown)}).", shown)


def waiting(status: str, reasons: Sequence[str], approval_id: str, url: str) -> Result:
    who = "the user's confirmation" if status == "needs_confirmation" else "a reviewer's approval"
    sentence = (
        f"The call has not run yet: it needs {who} at {url} . Once it is approved, make the same call again."
    )
    return _reply(status, sentence, _shown(reasons), approval_id=approval_id, review_url=url)


def unknown(refusal: Refusal, operation: str | None = None) -> Result:
    advice = "Do not repeat it: it is being looked into." if operation else "Check before trying it again."
    sentence = f"The call may or may not have run: {explain(refusal)}. {advice}"
    return _reply(
        "outcome_unknown", sentence, [refusal.code], **({"operation_id": operation} if operation else {})
    )


def blocked(refusal: Refusal, operation: str) -> Result:
    sentence = f"This call did not run: {refusal.message}. It can be made once that has been looked into."
    return _reply("outcome_unknown", sentence, [refusal.code], operation_id=operation)


def done_without_result(definition: Json, why: str, code: str) -> Result:
    """A tool with an output schema must give a result that fits it, or an error."""
    reply = _reply("succeeded", f"The call took effect, but {why}. Do not repeat it.", [code])
    return reply | {"isError": "outputSchema" in definition}


def _shown(reasons: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_RENAMED.get(reason, reason) for reason in reasons))


def _reply(status: str, sentence: str, reasons: Sequence[str], **more: str) -> Result:
    return {
        "content": [{"type": "text", "text": sentence}],
        "isError": True,
        "_meta": {OUTCOME: {"status": status, "reason_codes": list(reasons), **more}},
    }
