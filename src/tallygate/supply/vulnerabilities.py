"""Matches components with advisories."""

from collections.abc import Iterator
from pathlib import Path

from tallygate.config.supply_chain import SupplyChain
from tallygate.core.errors import Unavailable, quoted
from tallygate.core.findings import Finding, Severity
from tallygate.supply.advisories import ECOSYSTEMS, Advisory
from tallygate.supply.components import Component

_SETTING = "supply_chain/osv"


def check_vulnerabilities(components: list[Component], settings: SupplyChain) -> Iterator[Finding]:
    packages = [c for c in components if c.ecosystem in ECOSYSTEMS.values() and not c.url]
    if not (settings.osv and packages):
        return
    # Its home folder brings in the whole store, which a scan with no OSV data does without.
    from tallygate.supply import osv

    try:
        found, covered = osv.look_up(Path(settings.osv).absolute(), {(c.ecosystem, c.name) for c in packages})
    except Unavailable as error:
        yield Finding("vulnerabilities_unchecked", Severity.BLOCK, _SETTING, error.message)
        return
    for ecosystem in sorted({component.ecosystem for component in packages} - covered):
        message = f"the OSV data has no records for {ecosystem}"
        yield Finding("vulnerabilities_unchecked", Severity.REVIEW, _SETTING, message)
    for component in packages:
        advisories = found[component.ecosystem, component.name]
        yield from _findings(
            component, advisories, {name.upper() for name in settings.accepted_vulnerabilities}
        )


def _findings(component: Component, advisories: list[Advisory], accepted: set[str]) -> Iterator[Finding]:
    matching = [a for a in advisories if a.affects(component.ecosystem, component.version)]
    if advisories and not matching and not component.version:
        severity = Severity.REVIEW if any(a.is_malware for a in advisories) else Severity.NOTE
        message = (
            f"{component.label} is not pinned, and some versions have advisories, like {advisories[0].id}"
        )
        yield component.finding("vulnerabilities_unchecked", severity, message)
    reported: set[str] = set()
    # Databases repeat each other under aliases. The gravest account of a fault is the one reported.
    for advisory in sorted(
        matching, key=lambda a: (not a.is_malware, a.rating != "critical", not a.rating, a.id)
    ):
        if reported.isdisjoint(advisory.names):
            yield _finding(component, advisory, accepted)
        reported |= advisory.names


def _finding(component: Component, advisory: Advisory, accepted: set[str]) -> Finding:
    if not accepted.isdisjoint(name.upper() for name in advisory.names):
        severity = Severity.NOTE
    elif advisory.is_malware or advisory.rating == "critical":
        severity = Severity.BLOCK
    else:
        severity = Severity.REVIEW
    message = f"{component.label} has {', '.join(sorted(advisory.names))} ({advisory.rating or 'unrated'})"
    summary = f": {quoted(advisory.summary, 160)}" if advisory.summary else ""
    rule = "malicious_package" if advisory.is_malware else "known_vulnerability"
    return component.finding(rule, severity, message + summary)
