"""Requests in flight on one session, and what the server says and asks meanwhile."""

import asyncio
import itertools
import random
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.core.tasks import spawn
from tallygate.upstreams.credentials import Lease
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.protocol import INTERNAL_ERROR, Id, Lost, Message, Result, RpcError
from tallygate.upstreams.mcp.requests import NOBODY, Request
from tallygate.upstreams.mcp.transport import Transport

#: Questions of one server that are waiting for an answer. Further ones are ignored.
MAX_QUESTIONS = 256

# Workers may share a session, so each numbers its requests from a start of its own. Ids stay exact in
# JavaScript.
_ids = itertools.count(random.getrandbits(52))


class _Call:
    __slots__ = ("deadline", "patience", "questions", "request")

    def __init__(self, request: Request, patience: float | None) -> None:
        self.request = request
        self.patience = patience
        self.deadline = asyncio.timeout(patience)
        self.questions: set[asyncio.Task[None]] = set()

    def restart_clock(self) -> None:
        """The clock measures the server's silence, so it stands still while the server waits for us."""
        if self.patience and not self.deadline.expired():
            now = asyncio.get_running_loop().time()
            self.deadline.reschedule(None if self.questions else now + self.patience)


class Calls:
    def __init__(self, lease: Callable[[], Awaitable[Lease]], on_notice: Callable[[str, Json], None]) -> None:
        self.transport: Transport
        #: Otherwise a request is cancelled by closing its stream.
        self.cancel_by_notice = False
        self._lease = lease
        self._on_notice = on_notice
        self._open: dict[Id, _Call] = {}
        self._questions: dict[Id, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def make(
        self, request: Request, params: Json, headers: Mapping[str, str], lease: Lease, patience: float | None
    ) -> Result:
        id = next(_ids)
        if "progressToken" in request.meta:
            # Two clients of one session may have picked the same token.
            params["_meta"] = {**params["_meta"], "progressToken": id}
        body = protocol.request(id, request.method, params)
        call = self._open[id] = _Call(request, patience)
        try:
            async with call.deadline:
                answer = await self.transport.exchange(
                    id, body, headers, lease, partial(self.hear, call=call)
                )
        except TimeoutError:
            self._cancel(id)
            raise Lost(f"the server was silent for {patience:g} s", code="upstream_timeout") from None
        except asyncio.CancelledError:
            self._cancel(id)
            raise
        finally:
            del self._open[id]
            call.patience = None
            for question in call.questions:
                question.cancel()
        return answer.outcome()

    def hear(self, message: Message, call: _Call | None = None) -> None:
        """Takes a request or a notification from the server. `call` is the stream it came on, if any."""
        method, params = message.method or "", message.params or {}
        if message.id is not None:
            self._take_question(message.id, method, params, call or self._likeliest())
        elif method == "notifications/progress":
            if call := self._open.get(_id(params.get("progressToken"))):
                call.restart_clock()
                if (token := call.request.meta.get("progressToken")) is not None:
                    call.request.client.notify(method, {**params, "progressToken": token})
        elif method == "notifications/cancelled":
            if question := self._questions.get(_id(params.get("requestId"))):
                question.cancel()
        elif method == "notifications/message" and (call := call or self._likeliest()):
            call.restart_clock()
            call.request.client.notify(method, params)
        else:
            self._on_notice(method, params)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """For work that ends with the session."""
        return spawn(self._tasks, work)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _likeliest(self) -> _Call | None:
        """A message that names no request goes to the newest one, which is the same caller's in any case."""
        attended = [call for call in reversed(self._open.values()) if call.request.client is not NOBODY]
        return min(attended, key=lambda call: len(call.questions), default=None)

    def _take_question(self, id: Id, method: str, params: Json, call: _Call | None) -> None:
        if len(self._questions) >= MAX_QUESTIONS or id in self._questions:
            return
        question = self._questions[id] = self.spawn(self._answer(id, method, params, call))
        question.add_done_callback(partial(self._forget_question, id, call))
        if call:
            call.questions.add(question)
            call.restart_clock()

    def _forget_question(self, id: Id, call: _Call | None, question: asyncio.Task[None]) -> None:
        del self._questions[id]
        if call:
            call.questions.discard(question)
            call.restart_clock()

    async def _answer(self, id: Id, method: str, params: Json, call: _Call | None) -> None:
        client = call.request.client if call else NOBODY
        answer: Result | RpcError
        try:
            answer = {} if method == "ping" else await client.ask(method, params)
        except RpcError as error:
            answer = error
        except Refusal as refusal:
            answer = RpcError(INTERNAL_ERROR, refusal.message)
        # On its own, since the answer may end the call, and with it this task, before it is acknowledged.
        self.spawn(self._tell(protocol.response(id, answer)))

    def _cancel(self, id: Id) -> None:
        if self.cancel_by_notice:
            self.spawn(self._tell(protocol.notification("notifications/cancelled", {"requestId": id})))

    async def _tell(self, body: bytes) -> None:
        with suppress(Refusal):
            await self.transport.send(body, await self._lease())


def _id(value: object) -> Id:
    return value if isinstance(value, int | str) else ""
