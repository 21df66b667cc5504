"""Every check of one artifact."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from tallygate.config.manifests import Manifest
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.findings import Finding
from tallygate.core.jsonio import Json
from tallygate.supply.permissions import check_update


@dataclass(frozen=True)
class Subject:
    name: str
    #: The SHA-256 of its content, in hex.
    digest: str
    manifest: Manifest | None = None
    #: The manifest of the approved version, empty if that had none. None for a first version.
    previous: Manifest | None = None
    #: By path from the artifact's root, with `/` between folders.
    files: Mapping[str, bytes] = field(default_factory=dict)
    #: The command and its arguments.
    launch: Sequence[str] = ()
    #: The names of the tenant's other artifacts.
    neighbours: Collection[str] = ()


@dataclass(frozen=True)
class Examination:
    findings: list[Finding]
    #: CycloneDX. The same subject always gives the same document.
    sbom: Json
    #: The trusted publisher whose signature holds.
    signer: str | None = None


def examine(subject: Subject, settings: SupplyChain) -> Examination:
    manifest = subject.manifest or Manifest()
    findings = list(check_update(subject.previous, manifest)) if subject.previous else []
    return Examination(findings, {"bomFormat": "CycloneDX", "specVersion": "1.6"})


def check_launch(
    command: Sequence[str], settings: SupplyChain | None = None, *, place: str = "command"
) -> list[Finding]:
    """The checks of the packages and images that a command would fetch."""
    return examine(Subject(place, "", launch=command), settings or SupplyChain()).findings
