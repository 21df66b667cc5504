"""A worker's view of the switches, and of the work under way that one of them may have to cut."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import cast

from sqlalchemy import Connection

from tallygate.config.switches import Kind
from tallygate.core.callers import SYSTEM
from tallygate.store import Cached, Changes
from tallygate.switches.records import TOPIC, listing
from tallygate.switches.stopped import Halted, Stopped

#: How often work under way is held against the switches.
SWEEP_SECONDS = 0.1


class Cut(Halted):
    """A switch ended work that had begun, and may have had its effect."""


class Watch:
    """Like `asyncio.timeout`: cancels the task inside the block, and raises `Cut` in its place."""

    __slots__ = ("_all", "_cancelling", "_check", "_cut", "_passed", "_task", "tenant")

    def __init__(self, watches: set["Watch"], tenant: str, check: Callable[[Stopped], None]) -> None:
        self.tenant = tenant
        self._all, self._check = watches, check
        self._passed: Stopped | None = None
        self._cut: Halted | None = None

    def __enter__(self) -> None:
        self._task = cast("asyncio.Task[object]", asyncio.current_task())
        self._cancelling = self._task.cancelling()
        self._all.add(self)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._all.discard(self)
        if self._cut and self._task.uncancel() <= self._cancelling and kind is asyncio.CancelledError:
            raise Cut(self._cut.message, code=self._cut.code) from None

    def enforce(self, stopped: Stopped) -> None:
        if self._cut or stopped is self._passed:
            return
        try:
            self._check(stopped)
        except Halted as halted:
            self._cut = halted
            self._task.cancel()
        else:
            self._passed = stopped


class Switchboard:
    def __init__(self, changes: Changes) -> None:
        # All tenants' in one load, so that a change costs a worker one query however many it serves.
        self._by_tenant = Cached(changes, _by_tenant, TOPIC).get
        self._watches: set[Watch] = set()

    async def of(self, tenant: str) -> Stopped:
        found = await self._by_tenant(None)
        return found.get(tenant) or found[SYSTEM]

    def watch(self, tenant: str, check: Callable[[Stopped], None]) -> Watch:
        """For a `with` block, which ends with `Cut` once `check` raises. It is not asked on entry."""
        return Watch(self._watches, tenant, check)

    async def sweep(self) -> None:
        if self._watches and any((found := await self._by_tenant(None)).values()):
            for watch in self._watches:
                watch.enforce(found.get(watch.tenant) or found[SYSTEM])


def _by_tenant(connection: Connection, _: None) -> dict[str, Stopped]:
    own: defaultdict[str, set[tuple[Kind, str]]] = defaultdict(set, {SYSTEM: set()})
    for switch in listing(connection, None):
        own[switch.tenant].add((switch.kind, switch.target))
    return {tenant: Stopped(switches | own[SYSTEM]) for tenant, switches in own.items()}
