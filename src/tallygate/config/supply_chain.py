"""Settings for checks of where artifacts come from."""

from typing import Self

from pydantic import Field, model_validator

from tallygate.config.fields import LocalPath, PublicKey, Section, Url, mistake


class Signer(Section):
    """Who a Sigstore certificate must name."""

    identity: str = Field(min_length=1)
    """The whole email address or workflow URL."""
    issuer: str = Field(min_length=1)
    """The OIDC issuer that vouched for it."""


class Publisher(Section):
    """How a publisher's artifacts are recognised. One that names the publisher must be signed."""

    keys: list[PublicKey] = Field(default_factory=list)
    """Ed25519 public keys. List two while one replaces the other."""
    sigstore: list[Signer] = Field(default_factory=list)
    """Sigstore identities. They need the `sigstore` extra."""


class Licenses(Section):
    """SPDX ids, in any case, each with at most one `*`, like `AGPL-*`."""

    allow: list[str] = Field(default_factory=list)
    """If any are listed, every other licence is put to the reviewer."""
    deny: list[str] = Field(default_factory=list)
    """These block."""


class SupplyChain(Section):
    """What an artifact, and the packages that it uses, are checked against. Nothing is fetched."""

    publishers: dict[str, Publisher] = Field(default_factory=dict)
    """Trusted publishers, by the name in a manifest's `publisher`."""
    require_signature: bool = False
    """Blocks whatever no trusted publisher has signed."""
    sigstore_root: LocalPath | None = None
    """Sigstore's `trusted_root.json`."""
    licenses: Licenses = Field(default_factory=Licenses)
    """Which licences are accepted."""
    osv: LocalPath | None = None
    """A copy of OSV data: a zip, or a folder of zips and JSON records."""
    accepted_vulnerabilities: list[str] = Field(default_factory=list)
    """Ids or aliases of advisories that are only noted."""
    known_packages: list[str] = Field(default_factory=list)
    """Further packages that are genuine, and whose look-alikes are flagged."""
    private_packages: list[str] = Field(default_factory=list)
    """Names that must come from a private index, each with at most one `*`, like `@acme/*`."""
    private_indexes: list[Url] = Field(default_factory=list)
    """What the addresses of those indexes, and of their files, start with."""

    @model_validator(mode="after")
    def _has_root(self) -> Self:
        if not self.sigstore_root and any(publisher.sigstore for publisher in self.publishers.values()):
            raise mistake("a publisher's Sigstore identities need 'sigstore_root'", "publishers")
        return self
