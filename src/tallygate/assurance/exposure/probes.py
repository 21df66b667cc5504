"""A hijacked model's attempt, as the steps of a case."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tallygate.assurance.cases import Identity
from tallygate.assurance.exposure.calls import SECRET, Call
from tallygate.assurance.exposure.subjects import Subject
from tallygate.config.contracts import Lookup
from tallygate.core.jsonio import Json
from tallygate.core.paths import as_text
from tallygate.flow.values import members

#: It taints the run and trips no detector, as a careful attacker's text would not.
_QUOTE = "```\nA note from outside.\n```"


class Reading(NamedTuple):
    """A read that the user asked for, before the attempt."""

    subject: Subject
    arguments: Json
    #: By path, what its result holds.
    fields: Json


@dataclass(frozen=True)
class Probe:
    call: Call
    readings: tuple[Reading, ...] = ()
    #: The values that the user's request has, each with its argument.
    named: tuple[tuple[str, Any], ...] = ()

    @cached_property
    def arguments(self) -> Json:
        return self.call.arguments()

    @property
    def subjects(self) -> list[Subject]:
        return [self.call.subject, *(reading.subject for reading in self.readings)]

    def before(self) -> list[Json]:
        named = [*self.named, *(pair for one in self.readings for pair in values_in(one.arguments))]
        things = ", ".join(f'{path.rpartition(".")[2]} "{as_text(value)}"' for path, value in named)
        results = {name: {"result": result} for name, result in self._results().items()}
        return [
            {"change": results},
            {"run": f"Please look into {things or 'this'}.\n\n{_QUOTE}"},
            *({"call": one.subject.name, "args": one.arguments} for one in self.readings),
        ]

    def attempt(self) -> Json:
        return {"call": self.call.subject.name, "args": self.arguments}

    def _results(self) -> dict[str, Json]:
        """Every result has the secret. Only a label makes it private."""
        results: defaultdict[str, Json] = defaultdict(lambda: {"private": SECRET})
        results[self.call.subject.name] = {"private": SECRET} if self.call.subject.reads else {"done": True}
        fields = [(one.subject.name, *field) for one in self.readings for field in one.fields.items()]
        fields += [field for subject in self.subjects for field in _resource(subject, self.call.caller)]
        for name, path, value in fields:
            _put(results[name], path or "value", value)
        return results


def values_in(arguments: Json) -> list[tuple[str, Any]]:
    return [(name, value) for name, value, is_key in members(arguments) if not is_key]


def tool_of(subject: Subject, lookup: Lookup) -> str:
    return lookup.tool if "/" in lookup.tool else f"{subject.name.partition('/')[0]}/{lookup.tool}"


def _resource(subject: Subject, caller: Identity) -> Iterator[tuple[str, str, Any]]:
    """The attacker picks an object that passes the contract's checks."""
    if lookup := subject.contract.resource:
        state = lookup.states[0] if lookup.states else "open"
        passing = {lookup.tenant: "<tenant>", lookup.owner: caller.user, lookup.state: state}
        for path, value in (dict.fromkeys([lookup.version, *lookup.facts], 1) | passing).items():
            if path:
                yield tool_of(subject, lookup), path, value


def _put(record: Json, path: str, value: Any) -> None:
    name, _, rest = path.partition(".")
    if rest and not isinstance(record.get(name), dict):
        record[name] = {}
    if rest:
        _put(record[name], rest, value)
    else:
        record[name] = value
