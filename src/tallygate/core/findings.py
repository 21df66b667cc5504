"""What a check of an artifact tells its reviewer."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Severity(StrEnum):
    #: Worth knowing, and no reason to hold anything.
    NOTE = "note"
    REVIEW = "review"
    BLOCK = "block"

    @property
    def gravity(self) -> int:
        return list(Severity).index(self)


class Finding(Struct, frozen=True, omit_defaults=True):
    #: Stable, like `hidden_instruction`.
    rule: str
    severity: Severity
    #: A file, or a path inside a definition, like `tools/add/inputSchema/properties/a/description`.
    place: str
    message: str
    line: int | None = None
    #: A short piece of the artifact's own text, so it is untrusted. Never a secret.
    excerpt: str | None = None


def verdict(findings: Iterable[Finding]) -> Literal["clean", "review", "block"]:
    severities = {finding.severity for finding in findings}
    if Severity.BLOCK in severities:
        return "block"
    return "review" if Severity.REVIEW in severities else "clean"


def gravest_first(findings: Iterable[Finding], limit: int) -> list[Finding]:
    """Without repeats. Past `limit`, the last one stands for the rest, and is as grave as any of them."""
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: -finding.severity.gravity)
    if len(ordered) > limit:
        rest = Finding("more_findings", ordered[limit - 1].severity, "", "further findings are not listed")
        ordered[limit - 1 :] = [rest]
    return ordered
