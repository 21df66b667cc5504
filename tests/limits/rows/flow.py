"""How much of a text information flow reads."""

import json
from functools import partial
from types import SimpleNamespace as Stub

from tallygate.flow import echoes, naming
from tallygate.flow.tasks import Grade, Task
from tests.flow.scene import SEND, VERIFIED, Scene, user
from tests.limits.probes import names, transaction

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


def between(party, value, *texts):
    scene = Scene(party.gateway)
    scene.hear(*map(user, ["Hello", *texts]))
    return scene.vouches(value)


def first_conversation(party, n):
    scene = Scene(party.gateway)
    for name in names(n):
        scene.hear(user(name))
    return scene.listen({"messages": [user("n0"), user("Go on")]})._place.start == 1


def last_hash(grade, party, n):
    """Those before it are only counted."""
    batch = Stub(evidence=(grade, "a", 0, 0), keys={1: 1})
    with transaction(party) as tx:
        return Task(tx, Stub(key=lambda *_: n), "run_1", "{}", n - 1, 0).keep(batch)


PROBES = {
    "flow: Hashes for a run with its children": partial(last_hash, Grade.VERIFIED),
    "flow: Those of them that untrusted text may take": partial(last_hash, Grade.SEEN),
    "flow: Values and distinct words in one write": lambda _, n: echoes.traces({"rows": names(n)}),
    "flow: The same, in messages between the first and last new ones": lambda party, n: between(
        party, "Lovelace", "Lovelace".center(n, "\n"), "Thanks"
    ),
    "flow: New parts of one model request that give values": lambda party, n: between(
        party, KIM, KIM, *names(n - 1)
    ),
    "flow: Conversations followed in a run": first_conversation,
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
