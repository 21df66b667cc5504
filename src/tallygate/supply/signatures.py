"""A publisher's signature over an artifact's digest and manifest."""

import base64

import rfc8785
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tallygate.config.manifests import Manifest
from tallygate.config.supply_chain import Publisher, SupplyChain
from tallygate.core.errors import Refusal, how_to_install, quoted
from tallygate.core.findings import Finding, Severity
from tallygate.core.signatures import is_signed
from tallygate.supply.provenance import bare

#: The signatures themselves, what a reviewer adds, and the digest, which is stated apart.
_UNSIGNED = {"signature", "sigstore_bundle", "risk", "review_by", "digest"}
_PLACE = "manifest/signature"


def statement(digest: str, manifest: Manifest) -> bytes:
    """What is signed. Defaults are left out, so that a new setting breaks no old signature."""
    claims = manifest.model_dump(mode="json", exclude=_UNSIGNED, exclude_defaults=True)
    return rfc8785.dumps({"type": "tallygate.artifact.v1", "digest": bare(digest), "manifest": claims})


def new_key() -> tuple[bytes, str]:
    """A private key in PEM, and its public key as the config takes it."""
    key = Ed25519PrivateKey.generate()
    encoding, plain = serialization.Encoding, serialization.NoEncryption()
    public = key.public_key().public_bytes(encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    private = key.private_bytes(encoding.PEM, serialization.PrivateFormat.PKCS8, plain)
    return private, base64.b64encode(public).decode()


def sign(digest: str, manifest: Manifest, private_key: bytes) -> str:
    if not manifest.publisher:
        raise Refusal("the manifest names no publisher", hint="add 'publisher: NAME'")
    try:
        key = serialization.load_pem_private_key(private_key, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        hint = "make one with: tallygate supply keygen FILE"
        raise Refusal("this is not an unencrypted Ed25519 private key in PEM", hint=hint)
    return base64.b64encode(key.sign(statement(digest, manifest))).decode()


def check_signature(
    digest: str, manifest: Manifest, settings: SupplyChain
) -> tuple[str | None, list[Finding]]:
    """The trusted publisher who signed it, or what stands against it."""
    name, signed = manifest.publisher or "", bool(manifest.signature or manifest.sigstore_bundle)
    if name in settings.publishers and signed:
        try:
            _verify(statement(digest, manifest), manifest, settings.publishers[name], settings)
        except (Refusal, rfc8785.CanonicalizationError) as error:
            return None, [Finding("bad_signature", Severity.BLOCK, _PLACE, str(error))]
        return name, []
    if name in settings.publishers:
        message = f"it names the trusted publisher {quoted(name)}, and has no signature"
        return None, [Finding("unsigned", Severity.BLOCK, _PLACE, message)]
    if signed:
        severity = Severity.BLOCK if settings.require_signature else Severity.REVIEW
        message = f"its signature cannot be checked: {quoted(name)} is not among the trusted publishers"
        return None, [Finding("unknown_publisher", severity, _PLACE, message)]
    if settings.require_signature:
        return None, [Finding("unsigned", Severity.BLOCK, _PLACE, "no trusted publisher has signed it")]
    return None, []


def _verify(data: bytes, manifest: Manifest, publisher: Publisher, settings: SupplyChain) -> None:
    """Each signature that is there must hold."""
    if manifest.signature and not any(is_signed(key, manifest.signature, data) for key in publisher.keys):
        raise Refusal(f"no key of {quoted(manifest.publisher)} signed this content with this manifest")
    if not manifest.sigstore_bundle:
        return
    if not (publisher.sigstore and settings.sigstore_root):
        raise Refusal(f"{quoted(manifest.publisher)} has no Sigstore identity in the config")
    try:
        from tallygate.supply.bundles import verify_bundle
    except ImportError:
        raise Refusal(
            "a Sigstore bundle cannot be checked here",
            hint=how_to_install("sigstore"),
        ) from None
    verify_bundle(data, manifest.sigstore_bundle, publisher.sigstore, settings.sigstore_root)
