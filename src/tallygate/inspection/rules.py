"""Finds where cues occur together. It knows nothing of what they mean."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from math import inf
from typing import NamedTuple

from tallygate.scan import Sieve


class Weight(IntEnum):
    NONE = 0
    #: Honest text has it too, so it counts only beside a signal of another name.
    WEAK = 1
    STRONG = 2
    CERTAIN = 3


class Signal(NamedTuple):
    name: str
    weight: Weight
    #: In bytes, from the start of the text.
    at: int
    excerpt: bytes


class Passage(NamedTuple):
    """A sentence, or a line of code."""

    at: int
    text: bytes
    cues: frozenset[str]


class Rule(NamedTuple):
    name: str
    #: Terms that must all hold. `a|b`: either cue is in the passage. `~a`: in it or near it. `<a`: in it or
    #: shortly before. `*a`: anywhere. A leading `-` turns a term round. The first term has no mark.
    terms: str
    in_definition: Weight
    #: A skill is made of orders, so fewer of them are out of place there.
    in_skill: Weight


class Cues:
    def __init__(self, patterns: Mapping[str, str]) -> None:
        self.names = list(patterns)
        self._sieve = Sieve(patterns.values())

    def of(self, text: bytes) -> frozenset[str]:
        return frozenset(self.names[hit] for hit in self._sieve.hits(text) or ())


class _Term(NamedTuple):
    wanted: bool
    before: float
    after: float
    cues: list[str]


class Rulebook:
    def __init__(self, cues: Iterable[str], rules: Iterable[Rule], *, near: int) -> None:
        """`near` is a number of passages."""
        reaches = {"~": (near, near), "<": (2 * near, 0), "*": (inf, inf)}
        self._rules = [(rule, [_term(term, reaches) for term in rule.terms.split()]) for rule in rules]
        if unknown := {cue for _, terms in self._rules for t in terms for cue in t.cues} - set(cues):
            raise ValueError(f"no such cues: {sorted(unknown)}")

    def signals(self, passages: Sequence[Passage], *, in_skill: bool) -> Iterator[Signal]:
        places: defaultdict[str, list[int]] = defaultdict(list)
        for index, passage in enumerate(passages):
            for cue in passage.cues:
                places[cue].append(index)
        for rule, (first, *rest) in self._rules if places else ():
            if weight := rule.in_skill if in_skill else rule.in_definition:
                for index in sorted({index for cue in first.cues for index in places[cue]}):
                    if all(_holds(term, index, places) for term in rest):
                        yield Signal(rule.name, weight, passages[index].at, passages[index].text)


def _term(written: str, reaches: Mapping[str, tuple[float, float]]) -> _Term:
    cues = written.removeprefix("-")
    return _Term(cues == written, *reaches.get(cues[0], (0, 0)), cues.lstrip("~<*").split("|"))


def _holds(term: _Term, index: int, places: Mapping[str, list[int]]) -> bool:
    for cue in term.cues:
        nearest = bisect_left(places[cue], index - term.before)
        if nearest < len(places[cue]) and places[cue][nearest] <= index + term.after:
            return term.wanted
    return not term.wanted
