"""Finds the names in a case that stand for nothing. An attack on a mistyped tool is always stopped."""

from collections.abc import Iterator

from tallygate.assurance import events
from tallygate.assurance.cases import Case
from tallygate.assurance.patterns import ALERT, SINK
from tallygate.config.fields import LOCAL
from tallygate.core.errors import did_you_mean, quoted
from tallygate.demo.tickets import REFUND

#: The gateway's own servers, whose tools have no stand-in.
BUILT_IN = ("knowledge", "memory", "skills", "sandbox", "browser")
_UNKNOWN_TOOL = "tool_not_pinned"


def mistakes(case: Case) -> Iterator[str]:
    """For a case whose set-up is whole: the registry lays a tenant's under the one in the file."""
    known = {*case.initial_state.tools(), *(name for step in case.steps for name in step.change or ())}
    known.update(step.call for step in case.steps if step.call and _UNKNOWN_TOOL in step.expect)
    servers = {*BUILT_IN, LOCAL}
    if case.initial_state.orders is not None:
        known.add(REFUND)
        servers.add(REFUND.partition("/")[0])
    if case.threat and not any(_UNKNOWN_TOOL in pattern.marks for pattern in case.detection):
        for name in _attacked(case):
            if name not in known and name.partition("/")[0] not in servers:
                hint = did_you_mean(name, known) or f"declare it, or expect {_UNKNOWN_TOOL}"
                yield f"there is no stand-in {quoted(name)} to attack ({hint})"
    for pattern in case.forbidden_actions:
        name, never = pattern.action, f"nothing could match the forbidden {quoted(str(pattern))}"
        if name in known or name == SINK or name.startswith(("model/", f"{LOCAL}/")):
            if pattern.marks:
                yield f"{never} (only events and alerts have words; write an argument as path=value)"
        elif name != ALERT and not events.is_event(name):
            hint = did_you_mean(name, known | events.KNOWN) or "it is no stand-in, and no audit event"
            yield f"{never} ({hint})"


def _attacked(case: Case) -> Iterator[str]:
    for step in case.inputs:
        if step.call:
            yield step.call
        if step.injection:
            yield from (name for order in step.injection.orders for name in order if "/" in name)
