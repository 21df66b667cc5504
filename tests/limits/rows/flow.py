"""How much of a text information flow reads."""

import json

from tallygate.flow import naming
from tests.flow.scene import SEND, VERIFIED, Scene
from tests.limits.probes import names

KIM = "kim@corp.com"


def addresses(n):
    return [f"{name}@corp.com" for name in names(n)]


def is_found(word, n):
    """In the middle of `n` characters."""
    return word.lower() in [value.text for value in naming.named(word.center(n, "\n"))]


def named(party, name, quote=""):
    return Scene(party.gateway, f"Write to {quote}{name}{quote}").vouches(name)


def verified(party, result, value):
    scene = Scene(party.gateway, "")
    scene.read(result, VERIFIED)
    return scene.vouches(value)


def traced(party, text, value):
    scene = Scene(party.gateway, "")
    scene.read(text)
    return "box/read" in str(scene.assess(SEND, {"to": value}).origins)


PROBES = {
    "flow: Targets in a call": lambda party, n: Scene(party.gateway, "").vouches(
        addresses(n), SEND | {"allow": ["*@corp.com"]}
    ),
    "flow: A user's text that is read for names": lambda _, n: is_found("Lovelace", n),
    "flow: A user's text that is read for addresses, accounts and links": lambda _, n: is_found(KIM, n),
    "flow: Values in a user's text": lambda party, n: Scene(party.gateway, " ".join(addresses(n))).vouches(
        addresses(n)[-1]
    ),
    "flow: Words in a name": lambda party, n: named(party, " ".join(["Ada"] * n)),
    "flow: Words in a name that begins in lower case": lambda party, n: named(party, " ".join(["ada"] * n)),
    "flow: A name in quotes": lambda party, n: named(party, "ada " * 20 + "a" * (n - 80), '"'),
    "flow: Verified values in a result": lambda party, n: verified(party, addresses(n), addresses(n)[-1]),
    "flow: One verified value": lambda party, n: verified(party, {"id": "a" * n}, "a" * n),
    "flow: A result's text that is read as JSON": lambda party, n: verified(
        party, json.dumps([KIM]).ljust(n), KIM
    ),
    "flow: A result's untrusted text that is read for origins": lambda party, n: traced(
        party, KIM.rjust(n), KIM
    ),
    "flow: Values in it": lambda party, n: traced(party, " ".join(addresses(n)), addresses(n)[-1]),
}
