"""What a rule's annotations add to Cedar's permit and forbid."""

import re
from collections.abc import Mapping
from decimal import Decimal
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple, Self

from tallygate.core.decisions import Obligation
from tallygate.core.errors import quoted
from tallygate.policy.query import Point, Query
from tallygate.policy.source import Mistake
from tallygate.policy.vocabulary import CALLS

#: Where each obligation can be met.
OBLIGATIONS = {
    "mask_field": CALLS,
    "limit_amount": CALLS,
    "verify_owner": CALLS,
    "confirm_arguments": CALLS,
    "force_route": frozenset({Point.MODEL}),
    "high_risk": frozenset(Point),
}
DEFAULT_REASON = "tenant_policy"

_KNOWN = ("id", "reason", "ask", "bound", *OBLIGATIONS)
_CODE = re.compile(r"[\w.:-]{1,64}")
_CEILING = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,18})?)(?: ([A-Za-z]{3,8}))?")


class Ask(StrEnum):
    USER = "user"
    #: The user if there is one, else a reviewer.
    PERSON = "person"
    #: The user if the look-up found the object to be theirs, even one of the public. Else a reviewer.
    OWNER = "owner"
    REVIEWER = "reviewer"


class Ceiling(NamedTuple):
    """With no amount, it covers only calls that move none."""

    amount: Decimal | None = None
    currency: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _CEILING.fullmatch(text)):
            raise Mistake(f"{quoted(text)} is not an amount", 'write it like "50" or "49.90 USD"', near=text)
        return cls(Decimal(found[1]), found[2] and found[2].upper())

    def covers(self, query: Query) -> bool:
        if self.amount is None or query.amount is None:
            return self.amount is None and query.amount is None
        return 0 <= query.amount <= self.amount and self.currency in (None, (query.currency or "").upper())


class Meaning(NamedTuple):
    reason: str
    denies: bool
    ask: Ask | None
    bound: Ceiling | None
    obligations: tuple[Obligation, ...]


def meaning(forbids: bool, annotations: Mapping[str, str | None]) -> Meaning:
    notes = {name: value or "" for name, value in annotations.items()}
    for name in notes.keys() - _KNOWN:
        if close := get_close_matches(name.lower(), _KNOWN, n=1, cutoff=0.75):
            raise Mistake(f"@{name} means nothing here", f"did you mean @{close[0]}?", near=name)
    reason = notes.get("reason") or (notes["id"] if _CODE.fullmatch(notes.get("id", "")) else DEFAULT_REASON)
    if not _CODE.fullmatch(reason):
        raise Mistake(f"{quoted(reason)} is not a reason code", "write it like over_limit", near="reason")
    ask, bound = notes.get("ask"), notes.get("bound")
    if ask is not None and (not forbids or ask not in tuple(Ask)):
        raise Mistake('@ask goes on a forbid, with "user", "person", "owner" or "reviewer"', near="ask")
    if bound is not None and forbids:
        raise Mistake("@bound goes on a permit", near="bound")
    obligations = tuple(o for kind in OBLIGATIONS if kind in notes for o in _obligations(kind, notes[kind]))
    denies = forbids and ask is None
    if denies and obligations:
        raise Mistake("a forbid that denies can carry no obligation", "put it on a permit")
    ceiling = None if bound is None else Ceiling.parse(bound) if bound else Ceiling()
    return Meaning(reason, denies, Ask(ask) if ask else None, ceiling, obligations)


def _obligations(kind: str, value: str) -> list[Obligation]:
    """Cedar allows an annotation once on a rule, so fields to mask are listed with commas."""
    values = [part.strip() for part in value.split(",")] if kind == "mask_field" else [value]
    if kind == "limit_amount":
        Ceiling.parse(value)
    elif kind in ("mask_field", "force_route") and not all(values):
        raise Mistake(f"@{kind} needs a value", f'write it like @{kind}("NAME")', near=kind)
    return [Obligation(kind, each) for each in values]
