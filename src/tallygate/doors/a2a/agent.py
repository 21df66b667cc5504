"""What the door needs of an agent."""

from collections.abc import AsyncGenerator
from typing import Protocol

from tallygate.core.jsonio import Json
from tallygate.delegation.tasks import Shelf, Task, Thread
from tallygate.upstreams.a2a.cards import Card
from tallygate.upstreams.a2a.protocol import PushConfig, Send

Stream = AsyncGenerator[Json]


class Agent(Protocol):
    """Every task and thread that it is handed is known to be the caller's."""

    @property
    def shelf(self) -> Shelf: ...

    async def card(self) -> Card: ...

    def send(self, thread: Thread, request: Send, *, streaming: bool) -> Stream:
        """Gives at least one event, and only one unless it is `streaming`."""

    def subscribe(self, task: Task) -> Stream: ...

    async def get(self, task: Task, history_length: int | None) -> Json: ...

    async def cancel(self, task: Task) -> Json: ...

    async def listen(self, task: Task, config: PushConfig) -> PushConfig: ...
