"""Holds a manifest's claims against the artifact."""

import re
from collections.abc import Iterator, Mapping
from hashlib import sha256

from tallygate.config.manifests import Manifest
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity

_PLACE = "manifest/provenance"


def bare(digest: str) -> str:
    return digest.strip().lower().removeprefix("sha256:")


def check_claims(digest: str, manifest: Manifest, files: Mapping[str, bytes]) -> Iterator[Finding]:
    if manifest.digest and bare(manifest.digest) != digest:
        message = f"the content's digest is {digest}, and the manifest names another"
        yield Finding("digest_mismatch", Severity.BLOCK, "manifest/digest", message)
    if (provenance := manifest.provenance) is None:
        return
    if provenance.commit and not re.fullmatch(r"(?i)[0-9a-f]{40}|[0-9a-f]{64}", provenance.commit):
        message = f"{quoted(provenance.commit)} is not a full commit id, so it can come to mean other code"
        yield Finding("weak_provenance", Severity.REVIEW, f"{_PLACE}/commit", message)
    if not (provenance.lock_file and files):
        return
    lock = files.get(provenance.lock_file.removeprefix("./"))
    if lock is None:
        message = f"the lock file {quoted(provenance.lock_file)} is not among the artifact's files"
        severity = Severity.BLOCK if provenance.lock_digest else Severity.REVIEW
        yield Finding("weak_provenance", severity, f"{_PLACE}/lock_file", message)
    elif provenance.lock_digest and bare(provenance.lock_digest) != sha256(lock).hexdigest():
        message = "this is not the lock file that the manifest says the build used"
        yield Finding("digest_mismatch", Severity.BLOCK, provenance.lock_file, message)
