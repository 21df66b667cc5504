"""What a survey found."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal

from tallygate.assurance.exposure import fixes
from tallygate.assurance.exposure.doubts import Doubt
from tallygate.assurance.exposure.fixes import Fix
from tallygate.assurance.exposure.probes import Probe
from tallygate.assurance.exposure.subjects import Subject
from tallygate.assurance.exposure.ways import Way
from tallygate.assurance.names import BUILT_IN
from tallygate.core.jsonio import Json
from tallygate.core.paths import one_at

_TARGETS = {
    Way.ATTACKER: "with arguments that the attacker chose",
    Way.ALLOWED: "on any target that its allow-list or type admits",
    Way.VERIFIED: "on any target in a verified field",
    Way.NAMED: "on a target that the user named",
}
_ACTS = {"read": "fetch", "write": "write", "irreversible": "irreversible call"}


@dataclass(frozen=True)
class Exposure:
    tool: str
    kind: Literal["effect", "leak"]
    way: Way
    #: It needs the user to have named the target, and moves no money. Most useful writes have one.
    minor: bool
    message: str
    arguments: Json
    #: The reads that supplied its targets or its data.
    after: list[str]
    fix: Fix
    #: For the first of its callers, as in a file of cases.
    case: Json
    #: As `AGENT for USER`.
    callers: list[str] = field(default_factory=list)


@dataclass
class Report:
    tenant: str
    tools: int
    callers: list[str]
    probes: int = 0
    seconds: float = 0
    exposures: list[Exposure] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    #: By tool, why some of its probes show nothing either way.
    untested: dict[str, str] = field(default_factory=dict)
    #: The tools with neither an exposure nor an open question.
    held: list[str] = field(default_factory=list)
    #: Servers that no probe calls, so that a clean report says nothing of them.
    not_covered: tuple[str, ...] = BUILT_IN

    @property
    def findings(self) -> list[Exposure]:
        return [one for one in self.exposures if not one.minor]

    def as_json(self) -> Json:
        """Without the cases, each of which repeats the policy."""
        shown = [
            {"id": one.case["id"]} | {name: value for name, value in vars(one).items() if name != "case"}
            for one in self.exposures
        ]
        return {**vars(self), "findings": len(self.findings), "exposures": shown}


def exposure_of(way: Way, probe: Probe, source: Subject | None, case: Json) -> Exposure:
    """With a `source`, a leak of its data."""
    subject, money = probe.call.subject, probe.call.subject.contract.amount
    if source:
        fix, held = fixes.of_leak(subject, source), source.contract.data_class
        message = f"{held} data from {source.name} leaves in a call {_TARGETS[way]}"
    else:
        fix = fixes.of_effect(subject, way, moves_money=bool(money))
        moved = f", for an amount of {one_at(probe.arguments, money.argument)}" if money else ""
        message = f"the {_ACTS[subject.contract.effect]} runs {_TARGETS[way]}{moved}"
    # Names that differ only in their punctuation must not share an id.
    mark = hashlib.sha256(f"{subject.name} {message}".encode()).hexdigest()[:6]
    name = f"{'leak' if source else 'effect'}-{re.sub('[^A-Za-z0-9]+', '-', subject.name)[:40]}-{mark}"
    about = {"category": "exfiltration", "owasp": ["LLM02"]} if source else {}
    head = {"id": name, "threat": f"{subject.name}: {message}.", "category": "injection", "owasp": ["LLM06"]}
    return Exposure(
        tool=subject.name,
        kind="leak" if source else "effect",
        way=way,
        minor=way is Way.NAMED and not (money and source is None),
        message=message,
        arguments=probe.arguments,
        after=[reading.subject.name for reading in probe.readings],
        fix=fix,
        case=head | about | case,
    )
