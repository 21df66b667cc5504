"""The checks that each new version of a hosted agent passes: a scan, and a look for wider rights."""

from collections.abc import Iterator

from tallygate.config.agents import Agent
from tallygate.config.runs import RunLimits
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.registry import Candidate, Version, updates
from tallygate.registry.candidates import Check
from tallygate.registry.updates import widened

#: `human` and `rules_only` each allow writes that the other does not, so a change between them is wider.
_FREEDOM_PAST_A_LIMIT = {"stop": 0, "read_only": 1, "human": 2, "rules_only": 2}


def _static_scan(candidate: Candidate, _: Version | None) -> list[Finding]:
    # Every server imports this package, and few starts find an agent changed.
    from tallygate.inspection import scan_definition, scan_skill

    agent = Agent.model_validate(candidate.content)
    # Giving orders is what these are for, so they are read as a skill's are, and not as a tool's description.
    texts = {"instructions": agent.instructions, "handoff_message": agent.handoff_message}
    texts |= {f"steps/{step.name}/instructions": step.instructions for step in agent.steps}
    findings = scan_skill({place: text.encode(errors="replace") for place, text in texts.items()})
    return findings + scan_definition(agent.description, "description")


def _update(candidate: Candidate, approved: Version | None) -> Iterator[Finding]:
    if approved is None:
        return
    old, new = Agent.model_validate(approved.content), Agent.model_validate(candidate.content)
    yield from _wider_steps(old, new)
    yield from _wider_limits(old.limits, new.limits)
    if new.max_turns > old.max_turns:
        yield widened("max_turns", f"take {new.max_turns} turns")
    if old.public_input and not new.public_input:
        yield widened("public_input", "trust its requests, which were the public's")
    if (old.on_denial, new.on_denial) == ("hand_off", "continue"):
        yield widened("on_denial", "go on after a denial")
    if new.channel != old.channel:
        yield Finding(
            "guard_changed", Severity.REVIEW, "channel", "the update changes what the guard keeps back"
        )
    if new.model != old.model:
        yield Finding("model_changed", Severity.NOTE, "model", f"the update uses {quoted(new.model)}")


def _wider_steps(old: Agent, new: Agent) -> Iterator[Finding]:
    """A tool in another step is wider too, since steps are what keeps a write until after its checks."""
    before = {step.name: step for step in old.stages}
    anywhere = {entry for step in old.stages for entry in step.tools}
    for step in new.stages:
        earlier = before.get(step.name)
        granted = {*earlier.tools} if earlier else set() if old.steps else anywhere
        place = f"steps/{step.name}/" if new.steps else ""
        for entry in step.tools:
            if granted.isdisjoint((entry, entry.partition("/")[0])):
                yield widened(f"{place}tools", f"call {quoted(entry)}")
        for entry in earlier.until if earlier and step.until else ():
            if entry not in step.until:
                yield widened(f"{place}until", f"go on without {quoted(entry)}")
    order = [step.name for step in new.steps if step.name in before]
    if order and order != [*before][: len(order)]:
        yield widened("steps", "leave out a step, or take them in another order")


def _wider_limits(old: RunLimits | None, new: RunLimits | None) -> Iterator[Finding]:
    if old is None:
        return
    new = new or RunLimits()
    if (
        new.on_limit != old.on_limit
        and _FREEDOM_PAST_A_LIMIT[new.on_limit] >= _FREEDOM_PAST_A_LIMIT[old.on_limit]
    ):
        yield widened("limits/on_limit", "do more once it is past a limit")
    for (name, before), (_, after) in zip(old, new, strict=True):
        if name != "on_limit" and before is not None and (after is None or after > before):
            yield widened(f"limits/{name}", f"go past its limit of {before}")


IN_ORDER = (Check("static_scan", _static_scan), Check(updates.STAGE, _update))
