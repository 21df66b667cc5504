"""What readers find, and where they write it down."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from tallygate.core.errors import Refusal, TooLarge, quoted
from tallygate.core.findings import Finding, Severity

MAX_COMPONENTS = 20_000
MAX_NAME_LENGTH = 256


class Ecosystem(StrEnum):
    """The values are package URL types."""

    PYPI = "pypi"
    NPM = "npm"
    IMAGE = "docker"

    def spelling(self, name: str) -> str:
        return canonicalize_name(name) if self is Ecosystem.PYPI else name


@dataclass(frozen=True)
class Component:
    ecosystem: Ecosystem
    name: str
    #: One exact version, an image's digest or a commit. None if it is chosen when installed.
    version: str | None = None
    #: The index that must serve it, or its file there. None for the installer's default.
    index: str | None = None
    #: The repository or archive that it comes from, in place of an index.
    url: str | None = None
    license: str | None = None
    #: Each like `sha256:` and hex digits.
    hashes: tuple[str, ...] = ()
    place: str = ""
    line: int | None = None

    @classmethod
    def at_url(cls, ecosystem: Ecosystem, name: str | None, url: str) -> "Component":
        commit = re.search(r"(?:[@#]|\.git/)([0-9a-f]{40})(?:$|[#&])", url)
        address = without_credentials(url)
        return cls(
            ecosystem, name or address.rstrip("/").rpartition("/")[2], commit and commit[1], url=address
        )

    @property
    def label(self) -> str:
        return quoted(f"{self.name} {self.version}" if self.version else self.name, 120)

    def finding(self, rule: str, severity: Severity, message: str) -> Finding:
        return Finding(rule, severity, self.place, message, self.line)


@dataclass
class Inventory:
    components: list[Component] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    #: The artifact's own licences, by the place that states them.
    licenses: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """One place's entries in an inventory."""

    inventory: Inventory
    place: str
    line: int | None = None

    def add(self, component: Component) -> None:
        if len(self.inventory.components) >= MAX_COMPONENTS:
            raise TooLarge(f"the artifact has over {MAX_COMPONENTS:,} components")
        if not component.name or max(len(component.name), len(component.version or "")) > MAX_NAME_LENGTH:
            raise Refusal(f"a name is empty, or a name or version is over {MAX_NAME_LENGTH} characters")
        name = component.ecosystem.spelling(component.name)
        index = component.index and without_credentials(component.index)
        self.inventory.components.append(
            replace(component, name=name, index=index, place=self.place, line=self.line)
        )

    def flag(self, rule: str, message: str) -> None:
        self.inventory.findings.append(Finding(rule, Severity.REVIEW, self.place, message, self.line))

    def unreadable(self, cause: object) -> None:
        # After its first line, a parser's message quotes the text, which may hold a password.
        summary = str(cause).partition("\n")[0][:200]
        self.flag("unreadable_dependencies", f"its dependencies cannot be read: {summary}")


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
