"""Reads Cedar text into rules that know where they apply."""

from collections.abc import Mapping
from dataclasses import dataclass

import cedarpy

from tallygate.config import ConfigError, Problem
from tallygate.core import jsonio
from tallygate.core.errors import did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.policy import source
from tallygate.policy.annotations import OBLIGATIONS, Meaning, meaning
from tallygate.policy.conditions import Rewriter, path_of, terms_of
from tallygate.policy.query import Point
from tallygate.policy.source import Mistake, Statement
from tallygate.policy.vocabulary import ACTIONS, POINTS_WITH, Subject, Word

MAX_RULES = 5000
MAX_REPORTED = 20
#: A rule is filed under the first of these that it pins down.
INDEXED = ("user", "tool", "agent", "key", "model", "server")


@dataclass(frozen=True, eq=False)
class Rule:
    file: str
    statement: Statement
    meaning: Meaning
    points: frozenset[Point]
    subjects: frozenset[Subject]
    paths: frozenset[tuple[tuple[str, ...], bool]]
    #: For some of `INDEXED`, the only values with which it can match.
    pins: Mapping[str, frozenset[str]]
    condition: Json
    pattern_characters: int


def read(text: str, file: str, words: Mapping[str, Word]) -> list[Rule]:
    rules: list[Rule] = []
    problems: list[Problem] = []
    for statement in source.statements(text):
        if len(rules) == MAX_RULES:
            raise ConfigError([Problem(file, statement.line, "", f"there are over {MAX_RULES:,} rules")])
        try:
            rules.append(_rule(file, statement, words))
        except Mistake as mistake:
            problems.append(Problem(file, statement.line_of(mistake), "", str(mistake), mistake.hint))
        except RecursionError:
            problems.append(Problem(file, statement.line, "", "this rule is too long", "split it"))
        if len(problems) == MAX_REPORTED:
            break
    if problems:
        raise ConfigError(problems)
    return rules


def policy_set(conditions: list[Json]) -> cedarpy.PolicySet:
    """Each is a permit named by its position, so that Cedar reports every one that matches."""
    anything = {name: {"op": "All"} for name in ("principal", "action", "resource")}
    policies = {
        str(position): {"effect": "permit", **anything, "conditions": [{"kind": "when", "body": condition}]}
        for position, condition in enumerate(conditions)
    }
    document = {"staticPolicies": policies, "templates": {}, "templateLinks": []}
    return cedarpy.PolicySet.from_json_str(jsonio.encode(document).decode(), release_gil=True)


def _rule(file: str, statement: Statement, words: Mapping[str, Word]) -> Rule:
    parsed = source.parse(statement.text)
    means = meaning(parsed["effect"] == "forbid", parsed.get("annotations", {}))
    rewriter = Rewriter(words)
    condition = rewriter.rule(parsed)
    try:
        policy_set([condition])
    except ValueError as error:
        raise Mistake(f"Cedar cannot load this rule: {str(error)[:200]}", "make it simpler") from None
    subjects = {subject for path, _ in rewriter.paths if (subject := words[path[0]].subject)}
    if means.ask or means.bound:
        subjects.add(Subject.CALL)
    pins = {name: values for name in INDEXED if (values := _pinned(condition, name)) is not None}
    if means.bound and "tool" not in pins:
        raise Mistake("a bound must name its tool", 'write resource == Tool::"SERVER/TOOL"')
    points = _points(parsed["action"], means, subjects)
    paths, patterns = frozenset(rewriter.paths), rewriter.pattern_characters
    return Rule(file, statement, means, points, frozenset(subjects), paths, pins, condition, patterns)


def _points(scope: Json, means: Meaning, subjects: set[Subject]) -> frozenset[Point]:
    if scope["op"] == "All":
        points = frozenset(Point).intersection(*(OBLIGATIONS[o.kind] for o in means.obligations))
    else:
        named = [scope["entity"]] if "entity" in scope else scope["entities"]
        points = frozenset().union(*map(_action, named))
    for subject in subjects:
        points &= POINTS_WITH[subject]
    if not points:
        about = " and ".join(sorted(subject.value for subject in subjects)) or "these obligations"
        raise Mistake(
            f"this rule could never apply: none of its actions has {about}", "split it, or change them"
        )
    # A tool that is hidden is also refused when called.
    return points | {Point.CALL} if means.denies and Point.SHOW in points else points


def _action(entity: Json) -> frozenset[Point]:
    name = entity["id"]
    if entity["type"] != "Action" or name not in ACTIONS:
        hint = did_you_mean(name, ACTIONS) or f"use {', '.join(ACTIONS)}"
        raise Mistake(f"there is no action {quoted(name)}", hint, near=name)
    return ACTIONS[name]


def _pinned(node: Json, name: str) -> frozenset[str] | None:
    """The only values of `context.NAME` with which `node` can be true, if it says."""
    if "&&" in node:
        return next((v for term in terms_of("&&", node) if (v := _pinned(term, name)) is not None), None)
    if "||" in node:
        each = [_pinned(term, name) for term in terms_of("||", node)]
        return None if None in each else frozenset().union(*filter(None, each))
    if body := node.get("==") or node.get("contains"):
        for one, other in ((body["left"], body["right"]), (body["right"], body["left"])):
            items = other.get("Set", [other])
            if path_of(one) == (name,) and all("Value" in item for item in items):
                return frozenset(item["Value"] for item in items)
    return None
