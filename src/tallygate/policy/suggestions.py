"""Drafts narrow rules from the calls that succeeded. Nothing here applies one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from tallygate.policy.past import Past
from tallygate.policy.query import Query

#: Fewer calls than this say too little about what is usual.
MIN_CALLS = 3


@dataclass(frozen=True)
class Suggestion:
    #: It lets calls run that need a person today.
    widens: bool
    #: How many calls it rests on.
    calls: int
    text: str


@dataclass(frozen=True)
class Suggestions:
    calls: int
    items: list[Suggestion]


def suggest(past: Past, limit: int) -> Suggestions:
    tools: defaultdict[str, list[str]] = defaultdict(list)
    amounts: defaultdict[tuple[str, str], list[Decimal]] = defaultdict(list)
    irreversible: defaultdict[tuple[str, str, str], list[Decimal]] = defaultdict(list)
    for call in past.calls(limit):
        if (query := call.query) is None or not query.tool or call.event["outcome"] != "ok":
            continue
        agent, tool = (query.caller.agent or "").partition("@")[0], f"{query.server}/{query.tool}"
        tools[agent].append(tool)
        if query.amount is not None and query.amount >= 0:
            currency = (query.currency or "").upper()
            amounts[tool, currency].append(query.amount)
            if _could_be_bounded(query):
                irreversible[tool, currency, agent].append(query.amount)
    items = [*_tool_lists(tools), *_limits(amounts), *_bounds(irreversible)]
    return Suggestions(sum(map(len, tools.values())), [item for item in items if item.calls >= MIN_CALLS])


def _could_be_bounded(query: Query) -> bool:
    currency = query.currency or ""
    spellable = not currency or (currency.isascii() and currency.isalpha() and len(currency) == 3)
    asked = query.terms.approval == "auto" and not query.signals.named_by_user
    return query.terms.effect == "irreversible" and asked and spellable


def _tool_lists(tools: dict[str, list[str]]) -> Iterator[Suggestion]:
    for agent, used in sorted(tools.items()):
        yield Suggestion(
            False,
            len(used),
            f'// Only the tools of these {len(used)} calls.\n@reason("tool_not_usual")\n'
            f"forbid (principal, action, resource)\nwhen {{ context.agent == {_text(agent)} }}\n"
            f"unless {{ resource in [{_tools(used)}] }};",
        )


def _limits(amounts: dict[tuple[str, str], list[Decimal]]) -> Iterator[Suggestion]:
    for (tool, currency), seen in sorted(amounts.items()):
        in_currency = f"context.currency == {_text(currency)} && " if currency else ""
        yield Suggestion(
            False,
            len(seen),
            f"// A reviewer for more than the largest of {len(seen)} amounts.\n"
            f'@reason("amount_not_usual")\n@ask("reviewer")\n'
            f"forbid (principal, action, resource == {_tools([tool])})\n"
            f'when {{ {in_currency}context.amount > decimal("{max(seen):.4f}") }};',
        )


def _bounds(amounts: dict[tuple[str, str, str], list[Decimal]]) -> Iterator[Suggestion]:
    for (tool, currency, agent), seen in sorted(amounts.items()):
        ceiling = f"{max(seen):f} {currency}".strip()
        yield Suggestion(
            True,
            len(seen),
            f"// This WIDENS the policy: no person up to the largest of {len(seen)} amounts.\n"
            f'@bound("{ceiling}")\npermit (principal, action, resource == {_tools([tool])})\n'
            f"when {{ context.agent == {_text(agent)} }};",
        )


def _tools(names: Iterable[str]) -> str:
    return ", ".join(f"Tool::{_text(name)}" for name in sorted(set(names)))


def _text(value: str) -> str:
    """Names come from agents and servers, and must stay text in the rule."""
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in value)
    return f'"{"".join(escaped)}"'
