"""What a server says while it works: progress, log messages and questions.

Their text is withheld where the result would be, and otherwise labels the run before the client gets it.
"""

import asyncio
from collections.abc import Awaitable
from functools import partial
from typing import TypeVar

from tallygate.actions.screening import Origin, Screening
from tallygate.core.errors import Unavailable
from tallygate.core.jsonio import Json
from tallygate.flow.labels import Label
from tallygate.store import Writer
from tallygate.upstreams.mcp import Client, Result, RpcError
from tallygate.upstreams.mcp.protocol import INTERNAL_ERROR

T = TypeVar("T")

#: Of the notifications that come while a label is being committed, so many are kept.
MAX_HELD = 1000
_PROGRESS = "notifications/progress"


class Asides:
    """Stands between a server and the client, for one request."""

    def __init__(
        self, client: Client, screening: Screening, writer: Writer, origin: Origin, *, masked: bool = False
    ) -> None:
        """With `masked`, the policy hides fields of the result, and free text could repeat them."""
        self._client, self._screening, self._writer = client, screening, writer
        self._origin, self._masked = origin, masked
        self._labels: list[Label | None] = []
        self._found: set[str] = set()
        self._commits: list[asyncio.Future[None]] = []
        self._held: list[tuple[str, Json]] = []

    @property
    def capabilities(self) -> Json:
        return self._client.capabilities

    @property
    def log_level(self) -> str | None:
        return self._client.log_level

    def takes_back(self, input_requests: Json) -> bool:
        return self._client.takes_back(input_requests)

    def notify(self, method: str, params: Json) -> None:
        if method != _PROGRESS and self.log_level is None:
            return
        shown = _without_text(params) if method == _PROGRESS else {}
        if said := {name: value for name, value in params.items() if name not in shown}:
            shown |= self._screened(said) or {}
        if shown and len(self._held) < MAX_HELD:
            self._held.append((method, shown))
            self._release()

    async def ask(self, method: str, params: Json) -> Result:
        if method == "roots/list":
            return await self._client.ask(method, {})
        shown = self._screened(params)
        if shown is None or not await self._settled():
            raise RpcError(INTERNAL_ERROR, "the gateway withholds this question from the client")
        return await self._client.ask(method, shown)

    async def around(self, work: Awaitable[T]) -> T:
        """Lets what was said during `work` reach the client before its result does."""
        done = await work
        if self._commits:
            await self._settled()
        return done

    def _screened(self, said: Json) -> Json | None:
        screened = None if self._masked else self._screening.aside(self._origin, said)
        if screened is None or not isinstance(screened.answer, dict):
            return None
        label = screened.observation.label if screened.observation else None
        found = (screened.findings or {}).keys()
        if (label and label not in self._labels) or found - self._found:
            commit = partial(self._screening.commit, screened=screened)
            try:
                self._commits.append(self._writer.submit(self._origin.caller.tenant, commit))
            except Unavailable:
                return None
            self._commits[-1].add_done_callback(lambda _: self._release())
            self._labels.append(label)
            self._found |= found
        return screened.answer

    async def _settled(self) -> bool:
        if self._commits:
            await asyncio.wait(self._commits)
        return self._release()

    def _release(self) -> bool:
        """False while a label is not on record."""
        if not all(commit.done() and commit.exception() is None for commit in self._commits):
            return False
        for method, params in self._held:
            self._client.notify(method, params)
        self._held.clear()
        return True


def _without_text(progress: Json) -> Json:
    numbers = {
        name: progress[name] for name in ("progress", "total") if type(progress.get(name)) in (int, float)
    }
    return {"progressToken": progress["progressToken"], **numbers}
