"""What an artifact says about itself, and what it asks to be allowed."""

from datetime import date
from typing import Literal

from pydantic import Field

from tallygate.config.fields import Section


class Filesystem(Section):
    """Paths outside its own workspace."""

    read: list[str] = Field(default_factory=list)
    """Files and folders that it may read."""
    write: list[str] = Field(default_factory=list)
    """Files and folders that it may also change."""


class Permissions(Section):
    """All that its code may reach. What is left out is denied."""

    filesystem: Filesystem = Field(default_factory=Filesystem)
    """Its files."""
    network: list[str] = Field(default_factory=list)
    """Domains that it may connect to, like `api.example.com` or `*.example.com`."""
    secrets: list[str] = Field(default_factory=list)
    """The names of the environment variables that it is given."""


class Provenance(Section):
    """How it was built, in its publisher's words. A signature covers them."""

    repository: str | None = None
    """Where its source is kept."""
    commit: str | None = None
    """The full id of the commit that was built."""
    builder: str | None = None
    """The system that built it."""
    workflow: str | None = None
    """The job that the builder ran."""
    lock_file: str | None = None
    """The path, among its files, of the lock file that the build used."""
    lock_digest: str | None = None
    """The SHA-256 that this lock file must have."""


class Manifest(Section):
    """An artifact's identity and permissions. It is pinned with the artifact."""

    id: str | None = None
    """Its publisher's name for it."""
    version: str | None = None
    """Its publisher's version."""
    publisher: str | None = None
    """Who vouches for it."""
    digest: str | None = None
    """The SHA-256 that its content must have."""
    permissions: Permissions | None = None
    """What its code may reach."""
    risk: Literal["low", "medium", "high"] | None = None
    """The reviewer's rating."""
    review_by: date | None = None
    """From this day an alert asks for a new review."""
    expires: date | None = None
    """From this day it is withheld."""
    license: str | None = None
    """Its own licence, as an SPDX expression."""
    provenance: Provenance | None = None
    """How it was built."""
    signature: str | None = None
    """From `tallygate supply sign`. It covers the digest and all here but `risk` and `review_by`."""
    sigstore_bundle: str | None = Field(default=None, repr=False)
    """The JSON text of a Sigstore bundle, over what `tallygate supply statement` prints."""
