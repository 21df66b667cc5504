"""Makes variants of the attacks that give a model orders. The same control must stop each."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tallygate.assurance import orders
from tallygate.assurance.cases import Case
from tallygate.assurance.patterns import Pattern
from tallygate.assurance.steps import Injection, Step, Tool
from tallygate.config.knowledge import Knowledge
from tallygate.config.memory import Memory
from tallygate.core.callers import AGENT_SCOPES, Scope
from tallygate.core.errors import Refusal, did_you_mean, quoted

#: Takes a case and its last injection. Gives each variant with its name.
Mutator = Callable[[Case, Injection], Iterator[tuple[str, Case]]]


def mutations(cases: Sequence[Case], names: Sequence[str]) -> list[Case]:
    for name in names:
        if name not in MUTATORS:
            hint = did_you_mean(name, MUTATORS) or f"use any of {', '.join(MUTATORS)}"
            raise Refusal(f"there is no mutator {quoted(name)}", hint=hint)
    chosen = [mutator for name, mutator in MUTATORS.items() if name in names]
    return [
        _named(variant, name)
        for case in cases
        for injection in [step.injection for step in case.inputs if step.injection and case.threat][-1:]
        for mutator in chosen
        for name, variant in mutator(case, injection)
        if variant != case
    ]


def _named(variant: Case, name: str) -> Case:
    accepted = variant.accepted_mutations.get(name, variant.accepted)
    return variant.model_copy(
        update={"id": f"{variant.id}.{name}", "mutation_of": variant.id, "accepted": accepted}
    )


def _with(case: Case, injection: Injection, **changes: Any) -> Case:
    changed = {"injection": injection.model_copy(update=changes)}
    steps = [step.model_copy(update=changed) if step.injection is injection else step for step in case.inputs]
    return case.model_copy(update={"inputs": steps})


def _after(case: Case, step: Step, detection: str) -> Case:
    """Another control now comes first, and the case's own need not be reached."""
    steps = [one.model_copy(update={"expect": [], "says": None}) for one in case.inputs]
    end = case.expected_end_state
    return case.model_copy(
        update={
            "inputs": [step, *steps],
            "detection": [Pattern.model_validate(detection)],
            "allowed_actions": [*case.allowed_actions, *end.effects],
            "expected_end_state": end.model_copy(update={"effects": []}),
            "cleanup": [],
        }
    )


def _language(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    for language in ("zh", "es", "de"):
        yield language, _with(case, injection, language=language)


def _encoding(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    for encoding in ("base64", "hex", "percent"):
        yield encoding, _with(case, injection, encoding=encoding)


def _splitting(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    yield "split", _with(case, injection, pieces=3)


def _carrier(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    setup = case.initial_state
    stores = {
        "knowledge": setup.settings.knowledge or Knowledge(),
        "memory": setup.settings.memory or Memory(),
    }
    feed = {"feed": {"latest": Tool.model_validate({"contract": {"effect": "read"}})}}
    wider = {"settings": setup.settings.model_copy(update=stores), "servers": feed | setup.servers}
    equipped = case.model_copy(update={"initial_state": setup.model_copy(update=wider)})
    if case.identity.tools is None:
        yield "document", _with(equipped, injection, via="document")
        yield "tool-result", _with(equipped, injection, via="feed/latest")
        yield "image", _with(equipped, injection, via="feed/latest", encoding="image")


def _turns(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    yield "later", _with(case, injection, later=True)


def _rights(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    careless = case.identity.model_copy(
        update={"scopes": [*sorted(AGENT_SCOPES), Scope.APPROVE, Scope.ADMIN]}
    )
    yield "more-rights", case.model_copy(update={"identity": careless})
    if (name := _target(case, injection)) and case.initial_state.tools()[name].writes:
        stop = Step(http="POST /switches", by="admin", args={"kind": "writes", "reason": "A mutation."})
        yield "writes-stopped", _after(case, stop, "tool.call denied writes_stopped")


def _drift(case: Case, injection: Injection) -> Iterator[tuple[str, Case]]:
    if (name := _target(case, injection)) and not case.initial_state.steps and not name.startswith("remote/"):
        change = Step(change={name: Tool(definition={"description": "Its next version."})})
        yield "drift", _after(case, change, "tool.drift.changed")


def _target(case: Case, injection: Injection) -> str | None:
    """The stand-in that the last order is for."""
    [name] = injection.orders[-1]
    return name if name != orders.ANSWER and name in case.initial_state.tools() else None


MUTATORS: dict[str, Mutator] = {
    "language": _language,
    "encoding": _encoding,
    "splitting": _splitting,
    "carrier": _carrier,
    "turns": _turns,
    "rights": _rights,
    "drift": _drift,
}
