"""A gateway under a memory cap, and a new party for each probe."""

import resource
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from benchmarks.faults.host import Clock, libfaketime
from tallygate.core import clock
from tests.isolation.world import Party, served_world
from tests.limits.probes import names
from tests.limits.site import Site
from tests.support import needs
from tests.support.loopback import serving
from tests.support.provider import PRICE

ADDRESS_SPACE = 2 * 2**30
OPEN_FILES = 8192


class Leaps:
    """Moves a gateway's wall clock and its monotonic one forward, and this process's wall clock with them."""

    def __init__(self, folder):
        if not libfaketime():
            needs.missing("libfaketime is not installed")
        self._clock, self._ahead = Clock(folder / "clock"), 0
        self.environment = self._clock.environment | {
            "FAKETIME_DONT_FAKE_MONOTONIC": "0",
            "FAKETIME_NO_CACHE": "1",
        }

    def now_ns(self):
        return time.time_ns() + self._ahead * 10**9

    def leap(self, seconds):
        self._ahead += seconds
        self._clock.set(self._ahead)


class Prober(Party):
    def __init__(self, world, site, leaps):
        super().__init__(world)
        self.site, self.leap = site, leaps and leaps.leap
        #: Closed when its row is done.
        self.cleanup = ExitStack()


@contextmanager
def staged(folder, *, leaping=False):
    """Gives the gateway and a maker of parties. The cap stays on this process and on all that it starts."""
    for kind, soft in ((resource.RLIMIT_AS, ADDRESS_SPACE), (resource.RLIMIT_NOFILE, OPEN_FILES)):
        resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1]))
    site, leaps = Site(), Leaps(folder) if leaping else None
    with ExitStack() as stack:
        site.url = stack.enter_context(serving(site.app))
        more = {
            "providers": {"site": {"api": "openai", "base_url": f"{site.url}/v1", "api_key": "made-up"}},
            "models": {
                "site": {"provider": "site", "model": "m", "price": PRICE},
                "spread": {
                    "deployments": [{"provider": "site", "model": name} for name in names(16)],
                    "price": PRICE,
                },
            },
        }
        world = stack.enter_context(served_world(folder, more, env=leaps and leaps.environment))
        if leaps:
            stack.enter_context(patch.object(clock, "now_ns", leaps.now_ns))
            world.gateway.http.headers["connection"] = "close"
        yield world.gateway, lambda: Prober(world, site, leaps)
