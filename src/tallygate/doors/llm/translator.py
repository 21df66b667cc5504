"""Serves a Chat Completions request from a Messages route.

In between it is a Messages call like any other, so metering, policy, flow and the guard know nothing of this.
"""

from dataclasses import dataclass

from tallygate import translation
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.doors.exchange import JSON, Exchange, Headers
from tallygate.doors.llm.thoughts import Thoughts
from tallygate.models import ModelCalls
from tallygate.models.attempt import Answer
from tallygate.models.dialects import CHAT, MESSAGES
from tallygate.models.oversight import Watch
from tallygate.models.request import Request
from tallygate.models.routes import Route


@dataclass(frozen=True)
class Translator:
    calls: ModelCalls
    thoughts: Thoughts

    async def call(
        self, caller: Caller, request: Request, exchange: Exchange, route: Route
    ) -> tuple[Answer, Watch]:
        """As `ModelCalls.call` would answer if the route spoke Chat Completions."""
        fields = route.settings.ignore_fields
        if ignored := [name for name in fields if request.body.pop(name, None) is not None]:
            exchange.marks = [*exchange.marks, (b"x-tallygate-ignored", ", ".join(ignored).encode())]
        created = clock.now() // clock.SECOND
        stream = translation.Stream(created, with_usage=translation.wants_usage(request.body))
        body = translation.to_messages(request.body)
        await self.thoughts.restore(caller, body)
        request.rewrite(body)
        request.headers = {**request.headers, b"anthropic-version": translation.VERSION}
        answer, watch = await self.calls.call(caller, MESSAGES, request, _Client(exchange, stream))
        # The calls that are checked next are the very bytes that the client would get.
        watch.dialect = CHAT
        reply: translation.Reply = stream
        headers = _renamed(answer.headers)
        if exchange.started or (answer.status < 400 and _is_stream(headers)):
            translated = stream.feed(answer.body)
        else:
            reply = translation.Reply(created)
            translated = (reply.whole if answer.status < 400 else translation.chat_error)(answer.body)
            headers = [JSON, *(header for header in headers if header[0] != b"content-type")]
        if thinking := reply.thinking():
            await self.thoughts.keep(caller, request.model, *thinking)
        return Answer(answer.status, headers, translated), watch


class _Client:
    """Takes Messages events, and gives the real client chunks."""

    def __init__(self, exchange: Exchange, stream: translation.Stream) -> None:
        self.started = False
        self._exchange = exchange
        self._stream = stream

    async def start(self, status: int, headers: Headers) -> None:
        self.started = True
        await self._exchange.start(status, _renamed(headers))

    async def write(self, data: bytes) -> None:
        if chunks := self._stream.feed(data):
            await self._exchange.write(chunks)

    async def hung_up(self) -> None:
        await self._exchange.hung_up()


def _renamed(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(b"x-request-id" if name == b"request-id" else name, value) for name, value in headers]


def _is_stream(headers: Headers) -> bool:
    return b"event-stream" in dict(headers).get(b"content-type", b"")
