"""A provider's host and a model's name that could be mistaken for others."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.supply.known import MODEL_FAMILIES, PROVIDER_DOMAINS
from tallygate.supply.names import resembles, skeleton

_WORD = re.compile(r"[^\W_]+")


def check_host(host: str, others: Collection[str], place: str) -> Iterator[Finding]:
    """`others` are hosts that are in use."""
    with suppress(UnicodeError):
        host = host.encode().decode("idna")
    host = host.removesuffix(".")
    if any(f".{host}".endswith(f".{domain}") for domain in PROVIDER_DOMAINS):
        return
    own = ".".join(host.split(".")[-2:])
    alike = [domain for domain in PROVIDER_DOMAINS if resembles(own, domain) or f".{domain}." in f".{host}"]
    alike += [other for other in others if resembles(host, other) and not _numbered_alike(host, other)]
    if alike:
        yield Finding("lookalike_host", Severity.REVIEW, place, f"{host!a} looks like {quoted(min(alike))}")


class ModelNames:
    """Honest names are often one character apart, so only a family's name is checked for slips."""

    def __init__(self, in_use: Iterable[str]) -> None:
        self._by_skeleton: dict[str, set[str]] = {}
        for name in in_use:
            self._by_skeleton.setdefault(skeleton(name), set()).add(name)

    def check(self, name: str, place: str) -> Iterator[Finding]:
        words = _words(name)
        twins = self._by_skeleton.get(skeleton(name), ())
        alike = [other for other in twins if "".join(_words(other)) != "".join(words)]
        strange = {word.rstrip("0123456789") for word in words} - MODEL_FAMILIES
        alike += [family for family in MODEL_FAMILIES for word in strange if resembles(word, family)]
        if alike:
            message = f"{name[:80]!a} looks like {quoted(min(alike))}"
            yield Finding("lookalike_name", Severity.REVIEW, place, message)


def _words(name: str) -> list[str]:
    return _WORD.findall(name.lower())


def _numbered_alike(host: str, other: str) -> bool:
    """Like `gpu1.internal` and `gpu2.internal`, or two addresses."""
    return re.sub(r"[0-9]", "", host) == re.sub(r"[0-9]", "", other)
