"""Every check of one artifact."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tallygate.config.manifests import Manifest
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.findings import Finding, Severity, gravest_first
from tallygate.core.jsonio import Json
from tallygate.supply.components import Inventory, Reading
from tallygate.supply.licenses import check_licenses
from tallygate.supply.names import check_name, check_packages
from tallygate.supply.permissions import check_update
from tallygate.supply.provenance import bare, check_claims
from tallygate.supply.readers import read_files, read_launch
from tallygate.supply.sbom import cyclonedx
from tallygate.supply.signatures import check_signature
from tallygate.supply.vulnerabilities import check_vulnerabilities

MAX_FINDINGS = 500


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
    #: It runs in the sandbox even with no permissions, as a skill does.
    always_confined: bool = False


@dataclass(frozen=True)
class Examination:
    findings: list[Finding]
    #: CycloneDX. The same subject always gives the same document.
    sbom: Json
    #: The trusted publisher whose signature holds.
    signer: str | None = None


def examine(subject: Subject, settings: SupplyChain) -> Examination:
    digest, manifest = bare(subject.digest), subject.manifest or Manifest()
    inventory = Inventory(licenses={"manifest/license": manifest.license} if manifest.license else {})
    read_files(subject.files, inventory)
    read_launch(subject.launch, Reading(inventory, "command"))
    signer, findings = check_signature(digest, manifest, settings)
    findings += check_claims(digest, manifest, subject.files)
    findings += check_name(subject.name, subject.neighbours)
    if subject.previous:
        findings += check_update(subject.previous, manifest, always_confined=subject.always_confined)
    findings += _check_components(inventory, settings)
    sbom = cyclonedx(subject.name, digest, manifest, inventory.components)
    return Examination(gravest_first(findings, MAX_FINDINGS), sbom, signer)


def check_launch(
    command: Sequence[str], settings: SupplyChain | None = None, *, place: str = "command"
) -> list[Finding]:
    """The checks of the packages and images that a command would fetch."""
    inventory = Inventory()
    read_launch(command, Reading(inventory, place))
    return gravest_first(_check_components(inventory, settings or SupplyChain()), MAX_FINDINGS)


def _check_components(inventory: Inventory, settings: SupplyChain) -> Iterator[Finding]:
    # A file that cannot be read must not be a way around a rule that blocks.
    enforced = settings.osv or settings.licenses.deny or settings.private_packages
    for finding in inventory.findings:
        hides = enforced and finding.rule == "unreadable_dependencies"
        yield replace(finding, severity=Severity.BLOCK) if hides else finding
    for component in inventory.components:
        if component.url:
            severity = Severity.NOTE if component.version else Severity.REVIEW
            what = "so no advisory covers it" if component.version else "and is not pinned to a commit"
            yield component.finding(
                "unindexed_source", severity, f"{component.label} comes from no index, {what}"
            )
    yield from check_packages(inventory.components, settings)
    yield from check_licenses(inventory, settings.licenses)
    yield from check_vulnerabilities(inventory.components, settings)
