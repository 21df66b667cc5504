"""How much of a text information flow reads."""

from functools import partial
from types import SimpleNamespace as Stub

from tallygate.flow import echoes
from tallygate.flow.tasks import Grade, Task
from tests.flow.scene import Scene, user
from tests.limits.probes import names, transaction

KIM = "kim@corp.com"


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
}
