"""Reaches each worker of a gateway by name, which the shared listening socket otherwise leaves to chance."""

import time
from contextlib import ExitStack, contextmanager

import httpx2
import psutil

from tallygate.store.changes import MAX_STALE_SECONDS
from tests.support.gateway import PLAIN_HTTP
from tests.support.waiting import eventually


@contextmanager
def client_for_each_worker(gateway, count):
    """Each client keeps one connection, which was accepted while the other workers were paused."""

    def started():
        children = psutil.Process(gateway.process.pid).children()
        found = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        return len(found) == count and found

    workers = eventually(started)
    one_connection = httpx2.Limits(max_connections=1, keepalive_expiry=None)
    with ExitStack() as stack:
        clients = []
        for worker in workers:
            client = httpx2.Client(base_url=gateway.url, limits=one_connection, timeout=60, **PLAIN_HTTP)
            clients.append(stack.enter_context(client))
            with ExitStack() as paused:
                for other in set(workers) - {worker}:
                    other.suspend()
                    paused.callback(other.resume)
                client.get("/healthz").raise_for_status()
        yield clients


def wait_out_the_caches():
    """No worker trusts a cache for longer, however busy the machine is."""
    assert MAX_STALE_SECONDS <= 1
    time.sleep(MAX_STALE_SECONDS)
