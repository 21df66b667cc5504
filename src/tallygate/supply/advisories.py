"""OSV records, and which versions each one affects."""

from typing import Any

from msgspec import Struct, field
from packaging.version import Version
from semver import Version as Semver

from tallygate.supply.components import Ecosystem

ECOSYSTEMS = {"PyPI": Ecosystem.PYPI, "npm": Ecosystem.NPM}


class Package(Struct):
    ecosystem: str = ""
    name: str = ""


class Range(Struct):
    type: str
    events: list[dict[str, str]]


class Affected(Struct, omit_defaults=True):
    package: Package = field(default_factory=Package)
    ranges: list[Range] | None = None
    versions: list[str] | None = None


class Rating(Struct):
    severity: Any = None


class Advisory(Struct, omit_defaults=True):
    id: str
    summary: str = ""
    aliases: list[str] | None = None
    withdrawn: str | None = None
    affected: list[Affected] | None = None
    database_specific: Rating | None = None

    @property
    def names(self) -> set[str]:
        return {self.id, *(self.aliases or ())}

    @property
    def is_malware(self) -> bool:
        return any(name.startswith("MAL-") for name in self.names)

    @property
    def rating(self) -> str | None:
        severity = self.database_specific and self.database_specific.severity
        return severity.lower().replace("moderate", "medium") if isinstance(severity, str) else None

    def affects(self, ecosystem: Ecosystem, version: str | None) -> bool:
        """With no version, whether it affects them all. The record must be cut down to one package."""
        entries = self.affected or []
        ranges = [r.events for entry in entries for r in entry.ranges or () if r.type != "GIT"]
        if [{"introduced": "0"}] in ranges:
            return True
        if version is None:
            return False
        listed = [other for entry in entries for other in entry.versions or ()]
        if (wanted := _parsed(ecosystem, version)) is None:
            return version in listed or bool(ranges)
        return any(_parsed(ecosystem, other) == wanted for other in listed) or any(
            _within(ecosystem, wanted, events) for events in ranges
        )


def _within(ecosystem: Ecosystem, version: Any, events: list[dict[str, str]]) -> bool:
    """The last event that the version has passed decides, in whatever order they are listed."""
    passed, limits, from_start = [], [], {"introduced": "0"} in events
    for kind, text in (item for event in events if event != {"introduced": "0"} for item in event.items()):
        bound = _parsed(ecosystem, text)
        if kind == "limit":
            limits.append(bound is None or version < bound)
        elif bound is None:
            # A bound that cannot be ordered must not clear a version.
            from_start |= kind == "introduced"
        elif bound < version or (bound == version and kind != "last_affected"):
            # At one version, a range may end and the next begin; or one may begin and end.
            passed.append((bound, {"introduced": 1, "last_affected": 2}.get(kind, 0), kind))
    affected = max(passed)[2] == "introduced" if passed else from_start
    return affected and (not limits or any(limits))


def _parsed(ecosystem: Ecosystem, text: str) -> Version | Semver | None:
    try:
        if ecosystem is Ecosystem.PYPI:
            # A local build, like `2.0+cpu`, has the faults of its public version.
            return Version(text.partition("+")[0])
        return Semver.parse(text.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None
