"""A skill's signature is scanned with its other files."""

import json

import pytest

from tallygate.inspection.texts import Genre, signals
from tests.supply.authority import Authority

BUNDLE = Authority().bundle(b"statement", "release@example.com", "https://login.example.com")


@pytest.mark.parametrize(
    ("text", "hides"),
    [(f"sigstore_bundle: {json.dumps(BUNDLE)}", False), ("version: 1\b2", True), (r'a: "\u001b[8m"', True)],
    ids=["certificate", "backspace", "escaped"],
)
def test_a_certificate_is_not_invisible_text(text, hides):
    found = {signal.name for signal in signals(text.encode(), Genre.INSTRUCTIONS)}
    assert ("invisible_text" in found) == hides
