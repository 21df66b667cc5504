"""The CPU time of memory at two sizes, without commits: `.venv/bin/python -m benchmarks.memory`."""

import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from msgspec.structs import replace

from benchmarks.errors import expect
from tallygate import audit
from tallygate.app.installation import Installation
from tallygate.config.memory import Memory
from tallygate.core.callers import operator
from tallygate.flow import Flow
from tallygate.memory import candidates, retention
from tallygate.memory.committer import Committer
from tallygate.memory.index import Index
from tallygate.memory.namespaces import namespace_of
from tallygate.memory.recall import find
from tallygate.policy import Policy
from tallygate.store import Home, Payloads

#: Users, and the notes of each.
SIZES = ((10, 100), (10, 2000))
SAMPLES = 200
HITS = 5
_WORDS = [f"word{rank}" for rank in range(1, 5001)]
_ZIPF = list(accumulate(1 / rank for rank in range(10, 5010)))


@contextmanager
def timed(spent: list[float]) -> Iterator[None]:
    started = time.process_time()
    yield
    spent.append(time.process_time() - started)


def check_hits(hits: list[str], query: str, own: list[str]) -> None:
    asked = set(query.split())
    matching = [text for text in own if not asked.isdisjoint(text.split())]
    expect("the hits that are another's, or do not match", set(hits) - set(matching), set())
    expect("the number of hits", len(hits), min(HITS, len(matching)))


def measure(installation: Installation, users: int, each: int) -> dict[str, list[float]]:
    database, secrets = installation.database, installation.secrets
    payloads, index = Payloads(database, installation.vault), Index(secrets)
    committer = Committer(payloads, index, Flow(database, secrets, installation.vault))
    rules, policy, draw = Memory(), Policy(), random.Random(6)
    nobody = operator("bench")
    names = [f"user{n}" for n in range(users)]
    callers = [replace(nobody, user=name, actor=replace(nobody.actor, user=name)) for name in names]
    written: defaultdict[str | None, list[str]] = defaultdict(list)
    writes: list[float] = []
    recalls: list[float] = []
    erasures: list[float] = []

    def words(count: int) -> str:
        return " ".join(draw.choices(_WORDS, cum_weights=_ZIPF, k=count))

    with database.transaction("bench") as tx:
        audit.open_chain(tx)
        for caller in callers * each:
            text = words(15)
            written[caller.user].append(text)
            with timed(writes):
                candidate = candidates.classify(secrets, caller, rules, {"text": text}, injection=False)
                assert isinstance(committer.take(rules, policy, candidate, tx), dict)
                tx.flush()
    with database.connect() as connection:
        for caller in draw.choices(callers, k=SAMPLES):
            query = words(4)
            with timed(recalls):
                namespace = namespace_of(secrets, caller, rules)
                found = find(connection, payloads, index, "bench", namespace, query, HITS)
            check_hits([note.content.text for note in found], query, written[caller.user])
    for name in names:
        with database.transaction("bench") as tx, timed(erasures):
            assert retention.erase_person(tx, name) == each
    return {"remember": writes[-SAMPLES:], "recall": recalls, "erase a user's notes": erasures}


if __name__ == "__main__":
    for users, each in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            measured = measure(Installation(Home(Path(folder))), users, each)
        for name, seconds in measured.items():
            median = statistics.median(seconds)
            p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
            print(f"{users} x {each:,} notes, {name}: {median * 1e3:.2f} ms, p95 {p95 * 1e3:.2f} ms")
