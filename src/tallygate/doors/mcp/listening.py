"""The long stream on which a client hears of changes: a GET in a session, or `subscriptions/listen`."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from tallygate.actions import Notice, may_use
from tallygate.actions.links import CHANGED
from tallygate.actions.toolbox import Toolbox
from tallygate.core.callers import SYSTEM, Caller
from tallygate.core.errors import OverLimit, Refusal
from tallygate.core.jsonio import Json
from tallygate.doors.mcp.conversation import is_logged
from tallygate.doors.mcp.outlets import KEEP_ALIVE_SECONDS, Response
from tallygate.registry import Offer
from tallygate.switches import Kind, Stopped
from tallygate.upstreams.mcp import RpcError, protocol

#: How often a stream's credential, switches and offers are looked at again.
REVIEW_SECONDS = 1
MAX_LISTENERS_PER_TENANT = 2000
#: An update can overtake the news of its subscription, so one that nobody wants yet is kept this long.
EARLY_SECONDS = 2
MAX_EARLY_UPDATES = 100
UPDATED = "notifications/resources/updated"
LISTS = ("tools", "prompts", "resources")
#: The switches that take an item out of a list, and leave its server in.
_LIST_OF = {Kind.TOOL: "tools", Kind.READ_ONLY: "tools", Kind.PROMPT: "prompts"}


class Interest(NamedTuple):
    caller: Caller
    #: Those of `LISTS` whose changes it wants.
    lists: tuple[str, ...]
    #: The server of each URI.
    subscriptions: Mapping[str, str]
    log_level: str | None = None


class Listener:
    def __init__(
        self,
        toolbox: Toolbox,
        server: str | None,
        response: Response,
        review: Callable[[], Awaitable[Interest]],
        subscription: protocol.Id | None = None,
    ) -> None:
        """`review` raises a refusal once the client may no longer listen."""
        self._toolbox = toolbox
        self._directory = toolbox.directory
        self._server = server
        self._response = response
        self._review = review
        self._tag = {} if subscription is None else {"_meta": {protocol.SUBSCRIPTION: subscription}}
        self._offers: list[Offer] = []
        self._built_in: set[tuple[str, str]] = set()
        self._early: deque[tuple[float, Notice]] = deque(maxlen=MAX_EARLY_UPDATES)
        self._wake = asyncio.Event()
        self._subscribing: asyncio.Task[None] | None = None
        self._stopped = False

    async def start(self) -> None:
        self._interest = await self._review()
        if len(self._directory.links.listeners[self._interest.caller.tenant]) >= MAX_LISTENERS_PER_TENANT:
            message = f"this tenant already has {MAX_LISTENERS_PER_TENANT} streams open for notices"
            raise OverLimit(message, code="too_many_streams", retry_after=KEEP_ALIVE_SECONDS)
        self._offers = await self._directory.reachable(self._interest.caller, self._server)
        self._built_in = await self._built_in_tools()
        self._hiding = await self._hiding_switches()
        await self._response.open()

    async def run(self) -> None:
        """Until the client leaves, loses its right to listen, or `stop` is called."""
        tenant = self._interest.caller.tenant
        listeners = self._directory.links.listeners[tenant]
        listeners.add(self._hear)
        leaving = asyncio.create_task(self._response.exchange.hung_up())
        leaving.add_done_callback(lambda _: self.stop())
        try:
            with suppress(Refusal), self._toolbox.switches.watch(tenant, self._switches_changed):
                await self._follow()
        finally:
            listeners.remove(self._hear)
            leaving.cancel()
            if self._subscribing:
                self._subscribing.cancel()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def send(self, method: str, params: Json) -> None:
        self._response.send(protocol.notification(method, {**params, **self._tag}))

    def _switches_changed(self, _: Stopped) -> None:
        self._wake.set()

    async def _follow(self) -> None:
        quiet_until = 0.0
        missing: set[str] = set()
        while not self._stopped:
            self._interest = await self._review()
            self._send_early_updates()
            caller = self._interest.caller
            before, self._offers = self._offers, await self._directory.reachable(caller, self._server)
            # A server that lists had to leave out is news once it is back.
            was_missing, missing = missing, self._left_out()
            back = was_missing - missing
            if back or before != self._offers:
                self._announce([offer for offer in before if offer.server.name not in back])
            had, self._built_in = self._built_in, await self._built_in_tools()
            hid, self._hiding = self._hiding, await self._hiding_switches()
            changed = {_LIST_OF[kind] for kind, _ in hid ^ self._hiding}
            for name in self._interest.lists:
                if name in changed or (name == "tools" and had != self._built_in):
                    self.send(f"notifications/{name}/list_changed", {})
            if self._interest.subscriptions and (not self._subscribing or self._subscribing.done()):
                self._subscribing = asyncio.create_task(self._keep_subscribed())
            if time.monotonic() > quiet_until:
                quiet_until = time.monotonic() + KEEP_ALIVE_SECONDS
                self._response.send(b"")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), REVIEW_SECONDS)
            self._wake.clear()

    async def _built_in_tools(self) -> set[tuple[str, str]]:
        """They come and go too, as with a tenant's first skill."""
        caller = self._interest.caller
        offers = (await self._toolbox.known(caller)).values()
        own = [
            one for one in offers if one.server.tenant == SYSTEM and self._server in (None, one.server.name)
        ]
        return self._shown("tools", own)

    async def _hiding_switches(self) -> set[tuple[Kind, str]]:
        stopped = await self._toolbox.switches.of(self._interest.caller.tenant)
        return {(kind, target) for kind, target in stopped if kind in _LIST_OF}

    def _send_early_updates(self) -> None:
        for _ in range(len(self._early)):
            kept_until, notice = self._early.popleft()
            if self._wants(notice):
                self.send(notice.method, notice.params)
            elif time.monotonic() < kept_until:
                self._early.append((kept_until, notice))

    def _left_out(self) -> set[str]:
        """Asking also keeps each server in use, so that its changes are noticed."""
        links = self._directory.links
        return {offer.server.name for offer in self._offers if links.use(offer.server).left_out}

    def _announce(self, before: list[Offer]) -> None:
        for kind in self._interest.lists:
            if self._shown(kind, before) != self._shown(kind, self._offers):
                self.send(f"notifications/{kind}/list_changed", {})

    def _shown(self, kind: str, offers: list[Offer]) -> set[tuple[str, str]]:
        caller = self._interest.caller
        if kind == "resources":
            return {(offer.server.name, "") for offer in offers if may_use(caller, offer.server.name)}
        return {
            (offer.server.name, item.digest)
            for offer in offers
            for name, item in getattr(offer, kind).items()
            if may_use(caller, offer.server.name, name if kind == "tools" else None)
        }

    async def _keep_subscribed(self) -> None:
        """The subscription may have been made on another worker, or on a session that has since ended."""
        caller, reachable = self._interest.caller, {offer.server.name for offer in self._offers}
        for uri, server in self._interest.subscriptions.items():
            if server in reachable:
                with suppress(Refusal, RpcError):
                    _, link = await self._directory.current(caller, server)
                    await link.upstream.subscribe(caller, uri, unless_known=True)

    def _hear(self, notice: Notice) -> None:
        if not any(offer.server.name == notice.server for offer in self._offers):
            return
        if notice.method == CHANGED:
            self._wake.set()
        elif self._wants(notice):
            self.send(notice.method, notice.params)
        elif notice.method == UPDATED and self._is_mine(notice):
            if not self._early:
                self._wake.set()
            self._early.append((time.monotonic() + EARLY_SECONDS, notice))

    def _is_mine(self, notice: Notice) -> bool:
        return notice.audience is not None and notice.audience.includes(self._interest.caller)

    def _wants(self, notice: Notice) -> bool:
        interest, mine = self._interest, self._is_mine(notice)
        if notice.method == "notifications/resources/list_changed":
            # Otherwise each client would hear of one change from every other client's session.
            anothers = notice.audience and notice.audience.session and not mine
            return not anothers and "resources" in interest.lists and may_use(interest.caller, notice.server)
        if not mine:
            return False
        if notice.method == UPDATED:
            updated = str(notice.params.get("uri"))
            return any(
                s == notice.server and updated.startswith(u) for u, s in interest.subscriptions.items()
            )
        if notice.method == "notifications/message":
            return is_logged(notice.params, interest.log_level)
        return notice.method == "notifications/elicitation/complete" and not self._tag
