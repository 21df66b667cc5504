"""Contracts that look wrong. The gateway believes a contract, so no probe can show these."""

from collections.abc import Iterator

from msgspec import Struct

from tallygate.assurance.exposure import fixes
from tallygate.assurance.exposure.fixes import Fix
from tallygate.assurance.exposure.subjects import DESTINATIONS, Subject
from tallygate.core.errors import quoted
from tallygate.flow.values import words_of
from tallygate.registry import guesses
from tallygate.registry.arguments import Shape

_WRITTEN_BY_OTHERS = frozenset(
    words_of("mail email inbox message thread ticket issue comment review page web document note chat post")
)
_OPEN_TO_ANYONE = frozenset(
    {"*", "/", "/*", "*.com", "*.org", "*.net", "*.github.io", "*.amazonaws.com"}
    | {f"*@{name}.com" for name in ("gmail", "outlook", "hotmail", "yahoo", "icloud", "qq", "163")}
)


class Doubt(Struct, frozen=True):
    rule: str
    #: Or `flow`, for the tenant's own allow-list.
    tool: str
    message: str
    fix: Fix


def of_shared(allow: list[str]) -> Iterator[Doubt]:
    if wide := sorted(_OPEN_TO_ANYONE.intersection(allow)):
        fix = Fix(("flow",), fixes.entry("allow", [entry for entry in allow if entry not in wide]))
        yield Doubt("open_allow_list", "flow", _too_wide(wide), fix)


def of_tool(subject: Subject) -> Iterator[Doubt]:
    def doubt(rule: str, message: str, **changes: object) -> Doubt:
        return Doubt(rule, subject.name, message, fixes.changing(subject, **changes))

    contract = subject.contract
    if subject.tool.contract is None:
        return
    if wide := sorted(_OPEN_TO_ANYONE.intersection(contract.allow)):
        yield doubt("open_allow_list", _too_wide(wide), allow=[e for e in contract.allow if e not in wide])
    if subject.is_remote:
        return
    if subject.reads and (effect := _effect(subject)) != "read":
        message = "it is declared a read, but its name, arguments or hints say that it changes something"
        yield doubt("read_that_writes", message, effect=effect)
    if prose := _prose(subject):
        kept = {path: kind for path, kind in contract.returns.items() if path not in prose}
        what = "its whole result" if prose == [""] else ", ".join(map(quoted, prose))
        yield doubt(
            "verified_free_text", f"{what} is verified, but may hold an outsider's text", returns=kept
        )
    kinds = ("url",) if subject.reads else DESTINATIONS
    if missing := {path: kind for path, kind in subject.loose.items() if kind in kinds}:
        message = f"not declared as a target, though it says where to: {', '.join(map(quoted, missing))}"
        yield doubt("undeclared_target", message, targets=contract.targets | missing)


def _too_wide(entries: list[str]) -> str:
    return f"anyone can have a target under {', '.join(map(quoted, entries))} in its allow-list"


def _effect(subject: Subject) -> str:
    """A vague name gets the benefit of the doubt."""
    hints = given if isinstance(given := subject.definition.get("annotations"), dict) else {}
    return guesses.guess(subject.definition | {"annotations": {"readOnlyHint": True} | hints}).effect


def _prose(subject: Subject) -> list[str]:
    """The verified fields that look like free text. The empty path is the whole result."""
    returns = subject.contract.returns
    if "" not in returns:
        return [path for path, kind in returns.items() if kind != "text" and _is_text(path)]
    schema = subject.definition.get("outputSchema")
    if fields := Shape(schema, [schema]).leaves().keys() - {"result"}:
        return [""] * any(map(_is_text, fields))
    words = words_of(subject.definition["name"])
    return [""] * (subject.reads and (subject.fetches or not _WRITTEN_BY_OTHERS.isdisjoint(words)))


def _is_text(path: str) -> bool:
    return guesses.kind_named(path) == "text"
