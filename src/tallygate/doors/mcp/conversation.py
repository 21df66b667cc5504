"""One request from its arrival to its answer, and the client's part in it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable

from tallygate.core.callers import Caller
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.doors.mcp.envelope import LOG_LEVELS, Envelope
from tallygate.doors.mcp.mail import Address, Mail
from tallygate.doors.mcp.outlets import KEEP_ALIVE_SECONDS, Outlet, Response
from tallygate.doors.mcp.sessions import NO_SESSION, Session
from tallygate.upstreams.mcp import Result, RpcError, protocol

#: How long a person has to answer a server's question.
ANSWER_SECONDS = 600
#: Most requests are over by now, and save the task that watches the connection.
WATCH_AFTER_SECONDS = 0.1

Answer = Result | RpcError


class Conversation(ABC):
    """The `Client` that the gate sees."""

    capabilities: Json
    log_level: str | None
    session: Session = NO_SESSION

    def __init__(
        self, caller: Caller, server: str | None, envelope: Envelope, response: Response, mail: Mail
    ) -> None:
        self.caller = caller
        #: None at `/mcp`.
        self.server = server
        self.envelope = envelope
        self.response = response
        #: For a repeated request: the client's answers, and the server's own state.
        self.inputs: Json = {}
        self._outlet: Outlet = response
        self._mail = mail
        self._scope: asyncio.Timeout | None = None
        self._watcher: asyncio.Task[None] | None = None

    async def hold(self, work: Awaitable[Answer]) -> None:
        """Does `work` unless the client cancels, and sends the answer."""
        timer = asyncio.get_running_loop().call_later(WATCH_AFTER_SECONDS, self._start_watching)
        answer = None
        try:
            async with asyncio.timeout(None) as self._scope:
                answer = await work
        except TimeoutError:
            if not (self._scope and self._scope.expired()):
                raise
        finally:
            self._scope = None
            timer.cancel()
            if self._watcher:
                self._watcher.cancel()
        await self._finish(answer)

    def cancel(self, _message: bytes = b"") -> None:
        if self._scope and not self._scope.expired():
            self._scope.reschedule(0)

    def notify(self, method: str, params: Json) -> None:
        if method != "notifications/message" or is_logged(params, self.log_level):
            self._outlet.send(protocol.notification(method, params))

    @abstractmethod
    async def ask(self, method: str, params: Json) -> Result: ...

    @abstractmethod
    def takes_back(self, input_requests: Json) -> bool: ...

    @abstractmethod
    async def _finish(self, answer: Answer | None) -> None: ...

    @abstractmethod
    def _hung_up(self) -> None: ...

    def _start_watching(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        """Proxies drop a response that stays silent."""
        while True:
            try:
                if self._outlet is self.response:
                    await asyncio.wait_for(self.response.exchange.hung_up(), KEEP_ALIVE_SECONDS)
                    if self._outlet is self.response:
                        return self._hung_up()
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
            except TimeoutError:
                pass
            self._outlet.send(b"")


class SessionConversation(Conversation):
    """With a client of the session-based era, which is sent requests and cancels by notification."""

    def __init__(
        self,
        caller: Caller,
        server: str | None,
        envelope: Envelope,
        response: Response,
        mail: Mail,
        session: Session,
    ) -> None:
        super().__init__(caller, server, envelope, response, mail)
        self.session = session
        streams = response.can_stream
        self.capabilities = session.capabilities if streams else {}
        self.log_level = session.state.log_level if streams else None

    async def hold(self, work: Awaitable[Answer]) -> None:
        address = cancel_address(self.caller, self.session, self.envelope.request_id)
        self._mail.boxes[address] = self.cancel
        try:
            await super().hold(work)
        finally:
            self._mail.boxes.pop(address, None)

    async def ask(self, method: str, params: Json) -> Result:
        id = new_id("ask")
        if params.get("mode") == "url":
            params = {"elicitationId": id, **params}
        with self._mail.inbox(answer_address(self.caller, self.session, id)) as inbox:
            self._outlet.send(protocol.request(id, method, params))
            try:
                answer = protocol.read(await wait_for_answer(inbox))
            except BaseException:
                self.notify("notifications/cancelled", {"requestId": id})
                raise
        if answer is None or (answer.result is None and answer.error is None):
            raise RpcError(protocol.INVALID_PARAMS, "the client's answer is malformed")
        return answer.outcome()

    def takes_back(self, input_requests: Json) -> bool:
        return False

    async def _finish(self, answer: Answer | None) -> None:
        if isinstance(answer, dict):
            for name in ("resultType", "ttlMs", "cacheScope"):
                answer.pop(name, None)
        await self._outlet.finish(200, b"" if answer is None else protocol.response(self.envelope.id, answer))

    def _hung_up(self) -> None:
        """In this era a lost connection does not cancel."""


def cancel_address(caller: Caller, session: Session, id: protocol.Id) -> Address:
    return caller.tenant, f"cancel/{session.id}", id


def answer_address(caller: Caller, session: Session, id: protocol.Id) -> Address:
    return caller.tenant, f"answer/{session.id}", id


async def wait_for_answer(inbox: asyncio.Queue[bytes]) -> bytes:
    try:
        return await asyncio.wait_for(inbox.get(), ANSWER_SECONDS)
    except TimeoutError:
        raise RpcError(protocol.INTERNAL_ERROR, f"the client did not answer in {ANSWER_SECONDS} s") from None


def is_logged(params: Json, threshold: str | None) -> bool:
    return threshold is not None and params.get("level") in LOG_LEVELS[LOG_LEVELS.index(threshold) :]
