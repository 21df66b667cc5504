"""What an update asks for that the approved version did not have."""

import posixpath
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from tallygate.config.manifests import Manifest, Permissions
from tallygate.core import wildcards
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity


def check_update(
    previous: Manifest, manifest: Manifest, *, always_confined: bool = False
) -> Iterator[Finding]:
    """With no permissions, code that is `always_confined` may do nothing, and any other anything."""
    if previous.publisher and previous.publisher != manifest.publisher:
        message = f"the approved version was published by {quoted(previous.publisher)}, and this one is not"
        yield Finding("publisher_changed", Severity.REVIEW, "manifest/publisher", message)
    if not (previous.permissions or always_confined):
        if manifest.permissions:
            message = "the update declares permissions, where the approved version was held to none"
            yield Finding("permissions_narrowed", Severity.NOTE, "manifest/permissions", message)
        return
    if not (manifest.permissions or always_confined):
        message = "the update no longer declares the permissions that confined it"
        yield Finding("permissions_widened", Severity.REVIEW, "manifest/permissions", message)
    old, new = previous.permissions or Permissions(), manifest.permissions or Permissions()
    readable = old.filesystem.read + old.filesystem.write
    yield from _added("filesystem/read", "read", new.filesystem.read, readable, _holds)
    yield from _added("filesystem/write", "change", new.filesystem.write, old.filesystem.write, _holds)
    yield from _added("network", "connect to", new.network, old.network, _covers)
    yield from _added("secrets", "be given", new.secrets, old.secrets, str.__eq__)


def _added(
    place: str, verb: str, wanted: list[str], granted: list[str], includes: Callable[[str, str], bool]
) -> Iterator[Finding]:
    for value in wanted:
        if not any(includes(grant, value) for grant in granted):
            message = f"the update asks to {verb} {quoted(value)}"
            yield Finding("permissions_widened", Severity.REVIEW, f"manifest/permissions/{place}", message)


def _holds(folder: str, path: str) -> bool:
    outer, inner = (PurePosixPath(posixpath.normpath(name)) for name in (folder, path))
    if inner.parts[:1] == ("~",) != outer.parts[:1]:
        return False
    return inner.is_relative_to(outer) and ".." not in inner.relative_to(outer).parts


def _covers(pattern: str, domain: str) -> bool:
    return wildcards.match(pattern.lower(), domain.lower()) is not None
