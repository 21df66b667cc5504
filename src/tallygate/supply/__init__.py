"""Checks where an artifact comes from, and what it is made of. Nothing is fetched or run.

    subject = Subject("docs", digest, manifest, previous, launch=["npx", "-y", "some-server"])
    result = examine(subject, config.supply_chain)
    result.findings, result.sbom, result.signer

    check_launch(["npx", "-y", "some-server"], place="servers/docs")

Bad content is a finding, never an exception. Both calls may read OSV data, so a server runs them in a
thread. A *component* is one package or image that the artifact uses. A signature is kept in the manifest
and covers the digest, so a manifest that is one of the artifact's files must be left out of its digest.
"""

from tallygate.supply.examination import Examination, Subject, check_launch, examine

__all__ = ["Examination", "Subject", "check_launch", "examine"]
