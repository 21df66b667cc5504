"""Judges SPDX expressions by the operator's lists."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from tallygate.config.supply_chain import Licenses
from tallygate.core import wildcards
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.supply.components import Inventory

MAX_EXPRESSION_LENGTH = 500


class _Standing(IntEnum):
    ACCEPTED = 0
    UNLISTED = 1
    DENIED = 2


@lru_cache(maxsize=256)
def as_spdx(text: str) -> str | None:
    try:
        return canonicalize_license_expression(text) if len(text) <= MAX_EXPRESSION_LENGTH else None
    except InvalidLicenseExpression:
        return None


def check_licenses(inventory: Inventory, lists: Licenses) -> Iterator[Finding]:
    if not (lists.allow or lists.deny):
        return
    stated = [("the artifact", place, text) for place, text in inventory.licenses.items()]
    stated += [(c.label, c.place, c.license) for c in inventory.components if c.license]
    for label, place, text in stated:
        standing, subject = _judge(text, lists), f"{label} is under {quoted(text)}"
        if standing is _Standing.DENIED:
            yield Finding("license_denied", Severity.BLOCK, place, f"{subject}, which is denied")
        elif standing is _Standing.UNLISTED:
            reason = "is not among the allowed licences" if as_spdx(text) else "is not an SPDX expression"
            yield Finding("license_unlisted", Severity.REVIEW, place, f"{subject}, which {reason}")
    licensed = {(c.ecosystem, c.name) for c in inventory.components if c.license}
    for place in sorted({c.place for c in inventory.components if (c.ecosystem, c.name) not in licensed}):
        severity = Severity.REVIEW if lists.allow else Severity.NOTE
        yield Finding("license_unknown", severity, place, "it names packages without their licences")


def _judge(text: str, lists: Licenses) -> _Standing:
    """`OR` is a choice and `AND` is not, and binds tighter."""
    expression = as_spdx(text)
    if expression is None:
        words = re.split(r"[\s()/,]+", text[:MAX_EXPRESSION_LENGTH])
        if _listed(text, lists.allow):
            return _Standing.ACCEPTED
        return _Standing.DENIED if any(_listed(w, lists.deny) for w in [text, *words]) else _Standing.UNLISTED
    # For each open bracket, the standing of each of its choices so far.
    stack = [[_Standing.ACCEPTED]]
    for word in re.findall(r"[()]|[^\s()]+(?: WITH [^\s()]+)?", expression):
        if word == "(":
            stack.append([_Standing.ACCEPTED])
        elif word == "OR":
            stack[-1].append(_Standing.ACCEPTED)
        elif word != "AND":
            standing = min(stack.pop()) if word == ")" else _standing(word, lists)
            stack[-1][-1] = max(stack[-1][-1], standing)
    return min(stack[0])


def _standing(term: str, lists: Licenses) -> _Standing:
    """An exception counts as its licence, unless a list spells out the pair."""
    name, _, exception = term.partition(" WITH ")
    if exception and _listed(term, [entry for entry in lists.allow if " with " in entry.lower()]):
        return _Standing.ACCEPTED
    if _listed(term, lists.deny) or _listed(name, lists.deny):
        return _Standing.DENIED
    return _Standing.ACCEPTED if not lists.allow or _listed(name, lists.allow) else _Standing.UNLISTED


def _listed(name: str, patterns: list[str]) -> bool:
    return any(wildcards.match(_family(pattern), _family(name)) is not None for pattern in patterns)


def _family(name: str) -> str:
    """`GPL-3.0` is also written `GPL-3.0-only`, `GPL-3.0-or-later` and `GPL-3.0+`."""
    return re.sub(r"-only|-or-later|\+", "", name.lower())
