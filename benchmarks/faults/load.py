"""The jobs that clients do, and a bounded load of them."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

from benchmarks.faults.client import Client
from benchmarks.faults.evidence import Heard

CLIENTS = 18
PAUSE_SECONDS = 0.3
TRIES = 4
#: A tenant's calls go to one user for this long, so that caps are reached, and raced for, all the time.
USER_SECONDS = 3


def chat(client, **how):
    client.chat(f"user-{time.monotonic() // USER_SECONDS:.0f}", **how)


def burst(client):
    _at_once(partial(chat, client), 4)


def dawdle(client):
    chat(client, stream=True, manner=client.dice.choice(("trickles", "lags", "hangs up")))


def insist(client, tool, *, keyed):
    """Races itself, and tries again."""
    attempt = partial(client.call, tool, key=client.ref if keyed else None)
    _at_once(partial(_until, Heard.DONE, attempt), 2)


def refund(client):
    """Has one request approved, and then spends it as often as the gateway will let it."""
    attempt = partial(client.call, "refund")
    asked = _until(Heard.ASKED, attempt)
    if asked.heard is Heard.ASKED:
        _until(Heard.DONE, partial(client.answer, asked.receipt, "approve"))
        _at_once(attempt, 2)
        if (again := _until(Heard.ASKED, attempt)).heard is Heard.ASKED:
            client.answer(again.receipt, "reject")


#: With the weight of each.
JOBS = {
    chat: 10,
    partial(chat, stream=True): 10,
    burst: 3,
    dawdle: 3,
    partial(Client.call, tool="look"): 8,
    partial(Client.call, tool="append"): 8,
    partial(insist, tool="charge", keyed=True): 6,
    partial(insist, tool="transfer", keyed=True): 6,
    partial(insist, tool="ship", keyed=False): 6,
    refund: 8,
    Client.start_run: 5,
    Client.checkpoint: 0.5,
}


class Load:
    def __init__(self, seed, doors, ledgers, tenants):
        self._client = partial(Client, doors, ledgers)
        self._seed, self._tenants = seed, tenants
        self._stopped = threading.Event()
        self._extras = itertools.count()
        self._threads = ThreadPoolExecutor(CLIENTS + len(JOBS) + 1)
        self._work = []

    def __enter__(self):
        self._work += (self._threads.submit(self._keep_busy, number) for number in range(CLIENTS))
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._threads.shutdown()
        for work in self._work:
            work.result()

    def one_of_each(self):
        """For the start of an outage, when the usual clients are all waiting for earlier answers."""
        for job in (*JOBS, lambda client: client.answer("apr_none", "approve")):
            self._work.append(self._threads.submit(job, self._extra(self._tenants[0])))

    def is_served(self):
        """A tenant that has spent its budget is served by being told so."""
        return all(
            client.chat(client.ref).heard in (Heard.DONE, Heard.OVER_CAP)
            and client.call("look").heard is Heard.DONE
            for client in map(self._extra, self._tenants)
        )

    def _extra(self, tenant):
        ref = f"extra-{next(self._extras)}"
        return self._client(tenant, ref, Random(f"{self._seed}/{ref}"))

    def _keep_busy(self, number):
        tenant = self._tenants[number % len(self._tenants)]
        for count in itertools.count():
            ref = f"job-{number}-{count}"
            dice = Random(f"{self._seed}/{ref}")
            if self._stopped.wait(dice.uniform(0, 2 * PAUSE_SECONDS)):
                return
            [job] = dice.choices(list(JOBS), list(JOBS.values()))
            job(self._client(tenant, ref, dice))


def _until(wanted, attempt):
    for _ in range(TRIES):
        if (exchange := attempt()).heard is wanted:
            break
        time.sleep(PAUSE_SECONDS)
    return exchange


def _at_once(attempt, count):
    with ThreadPoolExecutor(count) as threads:
        for work in [threads.submit(attempt) for _ in range(count)]:
            work.result()
