import socket
import sys

import pytest

from tallygate.config.manifests import Manifest
from tallygate.supply.signatures import new_key, sign, statement
from tests.supply.authority import Authority
from tests.supply.samples import DIGEST, examined, rules

PRIVATE, PUBLIC = new_key()
TRUSTED = {"publishers": {"acme": {"keys": [new_key()[1], PUBLIC]}, "other": {"keys": [new_key()[1]]}}}
CLAIMS = {"publisher": "acme", "version": "1", "permissions": {}, "provenance": {"builder": "ci"}}
SIGNED = CLAIMS | {"signature": sign(DIGEST, Manifest(**CLAIMS), PRIVATE)}
SIGNER = {"identity": "release@acme.test", "issuer": "https://login.test"}


def test_a_signature_holds_whatever_the_reviewer_adds():
    result = examined((), TRUSTED, manifest=Manifest(**SIGNED, risk="high", review_by="2030-01-01"))
    assert (result.signer, result.findings) == ("acme", [])


@pytest.mark.parametrize(
    "change",
    [
        {"version": "2"},
        {"publisher": "other"},
        {"permissions": None},
        {"permissions": {"network": ["a.test"]}},
        {"provenance": {"builder": "laptop"}},
        {"expires": "2099-01-01"},
        {"signature": "é not Base64"},
        {"sigstore_bundle": "{}"},
    ],
)
def test_a_changed_manifest_is_blocked(change):
    result = examined((), TRUSTED, manifest=Manifest(**SIGNED | change))
    assert (result.signer, rules(result)) == (None, [("bad_signature", "block")])


def test_changed_content_and_a_stripped_signature_are_blocked():
    assert rules(examined((), TRUSTED, manifest=Manifest(**SIGNED), digest="0" * 64)) == [
        ("bad_signature", "block")
    ]
    assert rules(examined((), TRUSTED, manifest=Manifest(**CLAIMS))) == [("unsigned", "block")]


def test_strangers_are_blocked_only_where_signatures_are_required():
    required = {"require_signature": True}
    assert rules(examined()) == []
    assert rules(examined((), required)) == [("unsigned", "block")]
    assert rules(examined(manifest=Manifest(**SIGNED))) == [("unknown_publisher", "review")]
    assert rules(examined((), required, manifest=Manifest(**SIGNED))) == [("unknown_publisher", "block")]


@pytest.fixture
def sigstore(tmp_path, monkeypatch):
    """Examines a bundle under the root of an authority, with no way to the network."""
    for call in ("socket.connect", "getaddrinfo"):
        monkeypatch.setattr(f"{socket.__name__}.{call}", lambda *_: pytest.fail("it went online"))
    authority, root = Authority(), tmp_path / "trusted_root.json"
    root.write_text(authority.trust_root())
    settings = {"publishers": {"acme": {"sigstore": [SIGNER]}}, "sigstore_root": str(root)}

    def check(by=authority, signed=DIGEST, text=None, **signer):
        bundle = text or by.bundle(statement(signed, Manifest(**CLAIMS)), **SIGNER | signer)
        return examined((), settings, manifest=Manifest(**CLAIMS, sigstore_bundle=bundle))

    return check


def test_a_sigstore_bundle_holds_offline(sigstore):
    result = sigstore()
    assert (result.findings, result.signer) == ([], "acme")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"identity": "intern@acme.test"}, "another identity or issuer"),
        ({"issuer": "https://other.test"}, "another identity or issuer"),
        ({"signed": "0" * 64}, "digest mismatch"),
        ({"by": Authority()}, "certificate chain"),
        ({"text": "[1]"}, "failed to load"),
    ],
)
def test_any_other_bundle_is_blocked(sigstore, change, cause):
    result = sigstore(**change)
    assert (result.signer, rules(result)) == (None, [("bad_signature", "block")])
    assert cause in result.findings[0].message


def test_a_bundle_is_blocked_without_the_extra(sigstore, monkeypatch):
    monkeypatch.setitem(sys.modules, "tallygate.supply.bundles", None)
    assert "'sigstore' extra" in sigstore().findings[0].message
