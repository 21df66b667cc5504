"""A run's account and conversation in the order in which they happened, and what led to a stopped call."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tallygate.core.jsonio import Json
from tallygate.core.labels import Trust
from tallygate.flow.labels import Label
from tallygate.runs.account import Account
from tallygate.runtime.log import Logged

_STOPPED = frozenset({"denied", "needs_confirmation", "needs_human"})
#: The rest of a hosted run's log repeats what the audit record says.
_SPOKEN = frozenset({"message", "reply", "handoff", "paused", "resumed", "cancelled"})


class Moment(NamedTuple):
    #: model, tool, approval, or the type of a hosted run's event.
    kind: str
    facts: Json


class Stop(NamedTuple):
    call: Json
    #: The untrusted sources that the task had read by then.
    sources: list[Label]


def moments(told: Account, log: Sequence[Logged]) -> list[Moment]:
    recorded = {"model": told.model_calls, "tool": told.tool_calls, "approval": told.approvals}
    found = [Moment(kind, facts) for kind, entries in recorded.items() for facts in entries]
    found += [Moment(shown["type"], shown) for shown in map(Logged.shown, log) if shown["type"] in _SPOKEN]
    return sorted(found, key=lambda moment: moment.facts["time"])


def stops(told: Account, labels: Sequence[Label]) -> Iterator[Stop]:
    """Newest first."""
    first_calls = {call["tool"]: place for place, call in reversed(list(enumerate(told.tool_calls)))}
    for place, call in reversed(list(enumerate(told.tool_calls))):
        if call["outcome"] in _STOPPED:
            yield Stop(call, _read_before(place, first_calls, labels))


def distinct(told: Account, labels: Sequence[Label]) -> list[Label]:
    """Without those that only repeat a result's label under the model's spelling, and add nothing to it."""
    repeats = [Label(one.source.replace("/", "__", 1), one.trust) for one in labels if "/" in one.source]
    tools = {call["tool"].replace("/", "__", 1): call["tool"] for call in told.tool_calls if call["tool"]}
    return [replace(one, source=tools.get(one.source, one.source)) for one in labels if one not in repeats]


def _read_before(place: int, first_calls: dict[str, int], labels: Sequence[Label]) -> list[Label]:
    """Labels have no times, but they are in the order of first sight. A model spells `a/b` as `a__b`."""
    sources: dict[str, Label] = {}
    for label in labels:
        name = label.source.replace("__", "/", 1)
        if first_calls.get(name, -1) >= place:
            break
        if label.trust is Trust.UNTRUSTED and (name not in sources or label.injection):
            sources[name] = replace(label, source=name) if name in first_calls else label
    return list(sources.values())
