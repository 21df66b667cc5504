"""Rewrites a rule's scope and conditions, in Cedar's JSON form, into one test of the context alone.

Numbers are scaled as `values` scales them, and a test of the principal or the resource becomes a test of
names. With no entities left, the answer depends only on what `paths` lists.
"""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from tallygate.core.errors import did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.policy.source import Mistake
from tallygate.policy.values import SCALE, Unreadable, scaled
from tallygate.policy.vocabulary import Word

_ENTITIES = {
    "principal": {"User": "user", "Agent": "agent", "Key": "key", "Tenant": "tenant"},
    "resource": {"Tool": "tool", "Server": "server", "Model": "model"},
}
_ORDERINGS = {"lessThan": "<", "lessThanOrEqual": "<=", "greaterThan": ">", "greaterThanOrEqual": ">="}
_COUNTS = frozenset({"toMilliseconds", "toSeconds", "toMinutes", "toHours", "toDays"})
_OPERANDS = frozenset({"left", "right", "arg", "if", "then", "else", "in"})
_KINDS = {bool: "true or false", str: "text", int: "a number"}
_CONTEXT = {"Var": "context"}
_LISTS = 'write ["a", "b"].contains(context.tool), or context.tool like "*a*"'


def binary(operator: str, left: Json, right: Json) -> Json:
    return {operator: {"left": left, "right": right}}


def joined(operator: str, terms: list[Json]) -> Json:
    """Balanced, since Cedar reads JSON only so deep. The order of evaluation stays the same."""
    if len(terms) < 2:
        return terms[0] if terms else {"Value": operator == "&&"}
    half = len(terms) // 2
    return binary(operator, joined(operator, terms[:half]), joined(operator, terms[half:]))


def terms_of(operator: str, node: Json) -> Iterator[Json]:
    if operator in node:
        yield from terms_of(operator, node[operator]["left"])
        yield from terms_of(operator, node[operator]["right"])
    else:
        yield node


def path_of(node: Json) -> tuple[str, ...] | None:
    """`context.args.to` gives `("args", "to")`."""
    if node == _CONTEXT:
        return ()
    above = path_of(node["."]["left"]) if "." in node else None
    return None if above is None else (*above, node["."]["attr"])


class Rewriter:
    def __init__(self, words: Mapping[str, Word]) -> None:
        self._words = words
        #: Each path that is read, and whether its value is needed or only its presence.
        self.paths: set[tuple[tuple[str, ...], bool]] = set()
        self.pattern_characters = 0

    def rule(self, rule: Json) -> Json:
        terms = [test for variable in _ENTITIES for test in _scope(variable, rule[variable])]
        for condition in rule["conditions"]:
            body = condition["body"]
            terms.append(body if condition["kind"] == "when" else {"!": {"arg": body}})
        return joined("&&", [self._rewrite(term) for term in terms])

    def _rewrite(self, node: Json) -> Json:
        ((operator, body),) = node.items()
        if (path := path_of(node)) is not None:
            self._note(path, whole=True)
            return node
        if operator == "has" and (path := path_of(body["left"])) is not None:
            self._note((*path, body["attr"]), whole=False)
            return node
        if test := _entity_test(operator, body):
            return self._rewrite(test)
        if operator in ("&&", "||"):
            return joined(operator, [self._rewrite(term) for term in terms_of(operator, node)])
        if operator in _ORDERINGS:
            return self._rewrite(binary(_ORDERINGS[operator], *body))
        if operator == "*":
            return self._product(body["left"], body["right"])
        if operator in ("Value", "decimal", "Var", "unknown"):
            return _literal(operator, body)
        self.pattern_characters += len(body["pattern"]) if operator == "like" else 0
        rewritten = {operator: self._operands(operator, body)}
        self._check_comparison(operator, rewritten[operator])
        return binary("*", rewritten, {"Value": SCALE}) if operator in _COUNTS else rewritten

    def _operands(self, operator: str, body: Any) -> Any:
        if isinstance(body, list):
            return [self._rewrite(item) for item in body]
        return {k: self._rewrite(v) if operator == "Record" or k in _OPERANDS else v for k, v in body.items()}

    def _product(self, left: Json, right: Json) -> Json:
        """One factor stays unscaled, so that the product is scaled once."""
        for factor, other in ((right, left), (left, right)):
            if type(factor.get("Value")) is int:
                return binary("*", self._rewrite(other), factor)
        raise Mistake("one side of * must be a whole number, written out", near="*")

    def _note(self, path: tuple[str, ...], *, whole: bool) -> None:
        if not path:
            raise Mistake("the context cannot be used as a whole", "name a part, like context.tool")
        if path[0] not in self._words:
            hint = did_you_mean(path[0], self._words) or f"an argument is context.args.{path[0][:40]}"
            raise Mistake(f"the context has no {quoted(path[0])}", hint, near=path[0])
        if len(path) > 1 and self._words[path[0]].kind is not None:
            raise Mistake(f"context.{path[0]} has no members", near=path[1])
        self.paths.add((path, whole))

    def _check_comparison(self, operator: str, body: Any) -> None:
        if operator == "in":
            raise Mistake("`in` is only for the principal and the resource", _LISTS, near="in")
        if operator not in ("==", "!=", "contains", *_ORDERINGS.values()):
            return
        for side, other in (("left", "right"), ("right", "left")):
            path = path_of(body[side])
            if not path or (word := self._words[path[0]]).kind not in _KINDS:
                continue
            if (operator, side) == ("contains", "left") or (operator != "contains" and "Set" in body[other]):
                raise Mistake(f"context.{path[0]} is not a list", _LISTS, near=path[0])
            for item in body[other].get("Set", [body[other]]):
                if "Value" in item:
                    _check_possible(path[0], word, item["Value"])


def _check_possible(name: str, word: Word, value: object) -> None:
    """In Cedar an impossible comparison is false and no error, which would switch a forbid off."""
    if word.kind and type(value) is not word.kind:
        raise Mistake(f"context.{name} is {_KINDS[word.kind]}", near=name)
    if word.choices and value not in word.choices:
        hint = f"it is one of: {', '.join(word.choices)}"
        raise Mistake(f"context.{name} is never {quoted(value)}", hint, near=str(value))


def _literal(operator: str, body: Any) -> Json:
    try:
        match operator, body:
            case "Value", bool() | str():
                return {"Value": body}
            case ("Value", int(number)) | ("decimal", [{"Value": str(number)}]):
                return {"Value": scaled(Decimal(number))}
    except Unreadable as error:
        raise Mistake(error.message, near=str(number)) from None
    except ArithmeticError:
        raise Mistake(f"{quoted(number)} is not a number", near=str(number)) from None
    if operator == "decimal":
        raise Mistake("decimal() takes a number in quotes", "arguments are numbers already", near="decimal")
    if body == "action":
        raise Mistake("the action cannot be tested in a condition", "name it in the rule's scope")
    hint = (
        'write principal == User::"NAME" or resource == Tool::"SERVER/TOOL", and read the rest from context'
    )
    raise Mistake("principal and resource can only be compared with names, and have no attributes", hint)


def _scope(variable: str, scope: Json) -> Iterator[Json]:
    if scope["op"] == "is":
        yield {"is": {"left": {"Var": variable}, "entity_type": scope["entity_type"]}}
    if entity := scope.get("in", scope).get("entity"):
        yield binary("in", {"Var": variable}, {"Value": {"__entity": entity}})


def _entity_test(operator: str, body: Any) -> Json | None:
    if operator not in ("==", "!=", "in", "is", "contains"):
        return None
    one, other = body["left"], body.get("right", {})
    if other.get("Var") in _ENTITIES:
        one, other = other, one
    if (variable := one.get("Var")) not in _ENTITIES:
        return None
    if operator == "is":
        test = binary("!=", _attribute(variable, body["entity_type"]), {"Value": ""})
        return binary("&&", test, binary("in", one, body["in"])) if "in" in body else test
    named = [item.get("Value") for item in other.get("Set", [other])]
    if not all(isinstance(value, dict) for value in named):
        return None
    test = joined("||", [_is_named(variable, value["__entity"]) for value in named])
    return {"!": {"arg": test}} if operator == "!=" else test


def _is_named(variable: str, entity: Json) -> Json:
    kind, name = entity["type"], entity["id"]
    if kind == "Tool" and "/" in name:
        server, _, name = name.partition("/")
        on_server = _is_named(variable, {"type": "Server", "id": server})
        return binary("&&", on_server, binary("==", _attribute(variable, kind), {"Value": name}))
    return binary("==", _attribute(variable, kind), {"Value": name})


def _attribute(variable: str, kind: str) -> Json:
    kinds = _ENTITIES[variable]
    if kind not in kinds:
        raise Mistake(f"a {variable} is never a {quoted(kind)}", f"use {', '.join(kinds)}", near=kind)
    return {".": {"left": _CONTEXT, "attr": kinds[kind]}}
