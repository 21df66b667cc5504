"""Names that could be mistaken for others, by a person or by an installer."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import takewhile

from tallygate.config.supply_chain import SupplyChain
from tallygate.core import wildcards
from tallygate.core.characters import is_invisible
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.supply.components import Component, Ecosystem
from tallygate.supply.known import PACKAGES

#: Shorter names are often one letter apart by chance.
MIN_TYPO_LENGTH = 6

_ALIKE = str.maketrans("01i", "oll")


def check_name(name: str, neighbours: Collection[str]) -> Iterator[Finding]:
    """An artifact's own name, which says nothing of an ecosystem."""
    known = set[str]().union(*PACKAGES.values())
    alike = [other for other in neighbours if resembles(name, other) and not _in_series(name, other)]
    if name not in known:
        alike += [other for other in known if "mcp" in other and resembles(name, other)]
    if alike:
        yield Finding(
            "lookalike_name", Severity.REVIEW, "name", f"{name[:80]!a} looks like {quoted(min(alike))}"
        )


def check_packages(components: Collection[Component], settings: SupplyChain) -> Iterator[Finding]:
    for ecosystem in Ecosystem:
        known = PACKAGES[ecosystem] | set(map(ecosystem.spelling, settings.known_packages))
        scopes = {_scope(name) for name in known} - {""}
        private = [ecosystem.spelling(pattern).lower() for pattern in settings.private_packages]
        for component in components:
            if component.ecosystem is not ecosystem or component.url:
                continue
            if ecosystem is not Ecosystem.IMAGE and wildcards.best_match(private, component.name.lower()):
                yield from _check_index(component, settings.private_indexes)
            elif original := _imitated(component, known, scopes):
                message = f"{component.name!a} looks like {original}, and is not"
                yield component.finding("lookalike_name", Severity.REVIEW, message)


def _check_index(component: Component, indexes: list[str]) -> Iterator[Finding]:
    if not (component.index and indexes):
        message = f"{component.label} is private, and nothing ties it to one of 'private_indexes'"
        yield component.finding("shadowable_name", Severity.REVIEW, message)
    elif "/.." in component.index or not f"{component.index}/".startswith(
        tuple(f"{index.rstrip('/')}/" for index in indexes)
    ):
        message = f"{component.label} is private, but comes from {quoted(component.index)}"
        yield component.finding("shadowable_name", Severity.BLOCK, message)


def _imitated(component: Component, known: set[str], scopes: set[str]) -> str | None:
    name, scope = component.name, _scope(component.name)
    # Only a scope's owner can publish in it.
    if name in known or scope in scopes:
        return None
    if (
        component.ecosystem is Ecosystem.NPM
        and name.startswith("mcp-server-")
        and name in PACKAGES[Ecosystem.PYPI]
    ):
        return "the Python package of that name"
    alike = [other for other in known if resembles(name, other) or _is_rescoped(name, other)]
    alike = alike or [other for other in scopes if scope and resembles(scope, other)]
    return quoted(min(alike)) if alike else None


def _scope(name: str) -> str:
    return name.partition("/")[0] if name.startswith("@") else ""


def _is_rescoped(name: str, other: str) -> bool:
    """A reference server's name, under another scope or none."""
    return other.startswith("@modelcontextprotocol/server-") and other.endswith("/" + name.rpartition("/")[2])


def _in_series(name: str, other: str) -> bool:
    """Like `orders` and `orders2`, or `orders-uk` and `orders-us`."""
    first, second = (re.sub(r"([-_.][a-z]{1,2})?[-_.]?[0-9]*$", "", text, count=1) for text in (name, other))
    return first == second and skeleton(name) != skeleton(other)


def resembles(name: str, other: str) -> bool:
    """They read alike, or one letter is added, dropped, changed or swapped with the next."""
    first, second = skeleton(name), skeleton(other)
    if first == second:
        return name != other
    if abs(len(first) - len(second)) > 1 or max(len(first), len(second)) < MIN_TYPO_LENGTH:
        return False
    same = sum(takewhile(bool, map(str.__eq__, first, second)))
    a, b = first[same:], second[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


@lru_cache(maxsize=1024)
def skeleton(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if c.isalnum() and not is_invisible(c))
    text = "".join(c if c.isascii() else _as_ascii(c) for c in letters).casefold()
    return text.translate(_ALIKE).replace("rn", "m").replace("vv", "w")


def _as_ascii(character: str) -> str:
    from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]

    twins: list[str] = [twin["c"] for twin in confusables_data.get(character, [])]
    return next(filter(str.isascii, twins), character)
