"""Every check of a skill that needs no gateway."""

from collections.abc import Iterator
from pathlib import Path

from tallygate.config.manifests import Manifest
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.errors import Refusal, quoted
from tallygate.core.findings import Finding, Severity
from tallygate.skills import loading
from tallygate.skills.loading import MANIFEST, Bundle
from tallygate.skills.scripts import check_line_ends
from tallygate.skills.tree import INSTRUCTIONS, Unsafe


def scan_path(path: Path, settings: SupplyChain | None = None) -> list[Finding]:
    """Whatever would stop the skill from being added is a finding. A path with no skill is refused."""
    # Every server imports this package, and most never scan.
    from tallygate.inspection import scan_skill
    from tallygate.supply import Subject, examine

    try:
        bundle = loading.read(path)
    except Unsafe as unsafe:
        return [Finding(unsafe.code, Severity.BLOCK, unsafe.place, str(unsafe))]
    findings, name, manifest = [], bundle.folder or "", Manifest()
    try:
        name = bundle.front_matter()["name"]
    except Refusal as mistake:
        findings.append(Finding("invalid_skill", Severity.REVIEW, INSTRUCTIONS, str(mistake)))
    else:
        if bundle.folder not in (None, name):
            message = f"the skill is named {quoted(name)}, and its folder {quoted(bundle.folder)}"
            findings.append(Finding("folder_name", Severity.NOTE, INSTRUCTIONS, message))
    try:
        manifest = bundle.manifest()
    except Refusal as mistake:
        findings.append(Finding("invalid_manifest", Severity.REVIEW, MANIFEST, str(mistake)))
    supplied = examine(Subject(name, bundle.digest, manifest, files=bundle.files), settings or SupplyChain())
    findings += check_line_ends(bundle.files)
    return [*findings, *_unread(bundle), *scan_skill(bundle.files), *supplied.findings]


def _unread(bundle: Bundle) -> Iterator[Finding]:
    """The gateway drops these, but they would travel with a folder that is copied by hand."""
    if caches := [path for path in bundle.left_out if path.endswith(".pyc")]:
        message = "bytecode was left out unread. Python may run it, so delete it before you copy the folder"
        yield Finding("bytecode_left_out", Severity.NOTE, caches[0], message)
    for path in bundle.left_out:
        mention = f"{path}/" if path.endswith((".git", "__MACOSX")) else path
        for place, content in bundle.files.items():
            if not place.endswith(".gitignore") and mention.encode() in content:
                message = f"it refers to {quoted(path)}, which is no part of a skill and was not scanned"
                yield Finding("unscanned_file", Severity.REVIEW, place, message)
                return
