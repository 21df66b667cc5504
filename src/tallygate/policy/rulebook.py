"""Finds the rules that match a query, asking Cedar only about those that could."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import cedarpy

from tallygate.core import jsonio
from tallygate.policy.query import Point
from tallygate.policy.rules import INDEXED, Rule, policy_set
from tallygate.policy.values import Converter, Reads, Unreadable
from tallygate.policy.vocabulary import Situation, Subject, Word, subjects_of

#: Answers kept for one rulebook, and the largest context for which one is kept.
MAX_REMEMBERED = 4096
MAX_REMEMBERED_BYTES = 1024
#: `like` can take the length of its pattern times that of the text, on a thread that all tenants share.
MAX_MATCHING_WORK = 200_000_000

_NO_ENTITIES = cedarpy.Entities.from_json_str("[]")
_REQUEST = {name: {"type": "Action", "id": ""} for name in ("principal", "action", "resource")}
_FAILED = re.compile(r"[^`]*`(\d+)`")


class Findings(NamedTuple):
    matched: tuple[Rule, ...] = ()
    #: Cedar skips a rule that fails, even a forbid, so these must deny.
    failed: tuple[Rule, ...] = ()

    def plus(self, other: "Findings") -> "Findings":
        return Findings(self.matched + other.matched, self.failed + other.failed)


NOTHING = Findings()


class _Group:
    """Rules that apply to the same queries."""

    def __init__(self, rules: Sequence[Rule], words: Mapping[str, Word]) -> None:
        self.rules = rules
        self.points = rules[0].points
        self.needs = [position for position, subject in enumerate(Subject) if subject in rules[0].subjects]
        self._policies = policy_set([rule.condition for rule in rules])
        self._patterns = sum(rule.pattern_characters for rule in rules)
        reads = Reads()
        for rule in rules:
            for path, whole in rule.paths:
                reads.add(path, whole)
        self._words = [(name, words[name].read, each) for name, each in reads.members.items()]

    def context(self, situation: Situation) -> bytes:
        converter, context = Converter(), {}
        for name, read, reads in self._words:
            if (value := read(situation)) is not None:
                context[name] = value if value.__class__ is bool else converter.part(value, reads)
        return jsonio.encode(context)

    def evaluate(self, context: bytes) -> Findings:
        if len(context) * self._patterns > MAX_MATCHING_WORK:
            raise Unreadable("the text is too long to be matched against so many patterns")
        result = cedarpy.is_authorized(
            {**_REQUEST, "context": context.decode()}, self._policies, _NO_ENTITIES
        )
        failures = [_FAILED.match(error) for error in result.diagnostics.errors]
        if result.decision is cedarpy.Decision.NoDecision or not all(failures):
            return Findings(failed=tuple(self.rules))
        return Findings(self._at(result.diagnostics.reasons), self._at([f[1] for f in failures if f]))

    def _at(self, positions: list[str]) -> tuple[Rule, ...]:
        return tuple(self.rules[position] for position in sorted(map(int, positions)))


class Rulebook:
    def __init__(self, rules: Sequence[Rule], words: Mapping[str, Word]) -> None:
        self.rules = rules
        filed: defaultdict[tuple[str, str], defaultdict[object, list[Rule]]]
        filed = defaultdict(lambda: defaultdict(list))
        for rule in rules:
            name, values = next(iter(rule.pins.items()), ("", frozenset({""})))
            for value in values:
                filed[name, value][rule.points, rule.subjects].append(rule)
        # A rule that lists many names is under each, and is loaded once for all of them.
        group = lru_cache(maxsize=None)(lambda alike: _Group(alike, words))
        self._groups: dict[tuple[str, object], list[_Group]] = {
            key: [group(tuple(alike)) for alike in kinds.values()] for key, kinds in filed.items()
        }
        self._applying = lru_cache(MAX_REMEMBERED)(self._apply)
        names = {name for name, _ in filed}
        self._indexed = [(name, words[name].read) for name in INDEXED if name in names]
        self._remembered = lru_cache(MAX_REMEMBERED)(_Group.evaluate)

    def consult(self, situation: Situation) -> Findings:
        findings, query = NOTHING, situation.query
        names = [key for name, read in self._indexed if (key := (name, read(situation))) in self._groups]
        for group in self._applying(query.point, subjects_of(query), *names):
            context = group.context(situation)
            evaluate = self._remembered if len(context) <= MAX_REMEMBERED_BYTES else _Group.evaluate
            if (found := evaluate(group, context)) != NOTHING:
                findings = findings.plus(found)
        return findings

    def _apply(self, point: Point, has: tuple[bool, ...], *names: tuple[str, object]) -> list[_Group]:
        return [
            group
            for key in (("", ""), *names)
            for group in self._groups.get(key, ())
            if point in group.points and all(has[position] for position in group.needs)
        ]
