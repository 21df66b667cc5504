"""One try at one provider: relays the reply, and works out what it cost however it ended."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from tallygate.budget import Hold, Outcome, Tokens
from tallygate.core import jsonio
from tallygate.core.errors import Refusal, UpstreamFailed, UpstreamTimeout
from tallygate.egress import Egress, Unreachable
from tallygate.guard import Screen
from tallygate.models.answering import Vetting
from tallygate.models.dialects import Dialect
from tallygate.models.quote import Quote
from tallygate.models.request import Request
from tallygate.models.routes import Route
from tallygate.models.screening import Screener, screened
from tallygate.models.stream import Sorter
from tallygate.models.wording import WORDINGS
from tallygate.upstreams.providers import Misconfigured, Response, headers_for_caller

Headers = list[tuple[bytes, bytes]]

KEEP_ALIVE_SECONDS = 5
#: A model may be reasoning unseen, so an estimate counts at least this much output for each second.
ESTIMATED_TOKENS_PER_SECOND = 150
#: A connection that breaks sooner than this, with no reply, was stale and never reached a model.
_STALE_SECONDS = 1
_STREAM_HEADERS = [(b"cache-control", b"no-cache"), (b"x-accel-buffering", b"no")]


class Blocked(Refusal):
    status = 422
    code = "reply_blocked"


class Client(Protocol):
    """Where a stream goes."""

    started: bool

    async def start(self, status: int, headers: Sequence[tuple[bytes, bytes]]) -> None: ...

    async def write(self, data: bytes) -> None: ...

    async def hung_up(self) -> None: ...


class Answer(NamedTuple):
    """The part of the response that is sent after the settlement: all of it, or the end of a stream."""

    status: int
    headers: Headers
    body: bytes


class Attempt:
    def __init__(
        self,
        dialect: Dialect,
        request: Request,
        route: Route,
        quote: Quote,
        hold: Hold,
        screen: Screen | None = None,
    ) -> None:
        self.reading = dialect.reading(request)
        self._dialect = dialect
        self._request = request
        self._route = route
        self._quote = quote
        self._hold = hold
        self._screen = screen
        self._vetting = Vetting(route, self.reading) if route.settings.answers_as else None
        self._began = time.monotonic()
        self._status: int | None = None
        self._sorter: Sorter | None = None
        self._reply_bytes = 0
        self._billable = True
        self._ending = "interrupted"

    async def run(self, egress: Egress, client: Client | None) -> Answer | UpstreamFailed:
        try:
            answer = await self._relay(egress, client)
        except Refusal as refusal:
            if self._ending != "left":
                self._ending = "failed"
            stale = self._status is None and time.monotonic() - self._began < _STALE_SECONDS
            if isinstance(refusal, Unreachable | Misconfigured) or (
                stale and type(refusal) is not UpstreamTimeout
            ):
                self._billable = False
            return refusal if isinstance(refusal, UpstreamFailed) else UpstreamFailed(refusal.message)
        self._ending = "failed" if self.reading.failed or answer.status >= 400 else "ok"
        return answer

    @property
    def client_left(self) -> bool:
        return self._ending == "left"

    @property
    def answered_as(self) -> set[str]:
        """The models that the reply named. An empty name is a reply that had to name one and did not."""
        return self.reading.models or ({""} if self._vetting and self._vetting.refused else set())

    @property
    def findings(self) -> dict[str, int]:
        """What the screen found in the reply: counts by kind."""
        return self._screen.findings if self._screen else {}

    def outcome(self) -> Outcome:
        status = "interrupted" if self.client_left else self._ending
        tokens = self.reading.tokens
        if tokens is not None and self.reading.counted:
            if self._route.always_searches:
                tokens = replace(tokens, web_searches=tokens.web_searches or 1)
            served = self.reading.variant
            prices = None if served is None else self._route.prices(tuple(served.items()))
            return Outcome(status, tokens, (prices or self._quote.prices).cost(tokens), False, self._status)
        written = self._sorter.written() if self._sorter else self._reply_bytes
        if not self._billable or (self.reading.failed and tokens is None and not written):
            return Outcome(status, http_status=self._status)
        tokens = tokens or Tokens(input=self._quote.prompt_tokens)
        unseen = int((time.monotonic() - self._began) * ESTIMATED_TOKENS_PER_SECOND)
        output = min(max(written, unseen, tokens.output), self._hold.output_limit * self._request.outputs)
        may_search = bool(self._request.searches or self._route.always_searches)
        tokens = replace(tokens, output=output, web_searches=tokens.web_searches or int(may_search))
        return Outcome(
            status, tokens, min(self._quote.prices.cost(tokens), self._hold.amount), True, self._status
        )

    async def _relay(self, egress: Egress, client: Client | None) -> Answer:
        request, route, limit = self._request, self._route, self._hold.output_limit
        members = request.with_changes(
            {"model": route.model, **self._dialect.limit_output(request, route, limit)}
        )
        reply = await route.endpoint.send(
            egress, "POST", self._dialect.path, request.headers, members, route.settings.timeout
        )
        with closing(reply):
            self._status = reply.status
            headers = [*headers_for_caller(reply), (b"x-tallygate-call", self._hold.call.id.encode())]
            if limit < self._quote.ask.wanted:
                headers.append((b"x-tallygate-output-limit", b"%d" % limit))
            if reply.status >= 400:
                self._billable = False
                return Answer(reply.status, headers, route.endpoint.without_secrets(await reply.read()))
            if client and request.stream and "event-stream" in reply.headers.get("content-type", ""):
                return await self._relay_stream(reply, client, headers + _STREAM_HEADERS)
            body = await reply.read()
        self._reply_bytes = len(body)
        self.reading.whole(body)
        if self._vetting:
            self._vetting.finish()
        if self._screen:
            body = screened(body, self._screen, WORDINGS[self._dialect.name])
        return self._withheld(None) or Answer(reply.status, headers, body)

    async def _relay_stream(self, reply: Response, client: Client, headers: Headers) -> Answer:
        screener = Screener(self._screen, WORDINGS[self._dialect.name]) if self._screen else None
        sorter = self._sorter = Sorter(self.reading, screener, names=bool(self._vetting))
        watch = asyncio.create_task(self._close_when_left(client, reply))
        read, write = reply.chunk, client.write
        feed = self._vetting.before(sorter.feed) if self._vetting else sorter.feed
        silent_since = None
        try:
            while chunk := await read():
                ready = feed(chunk)
                if not ready and sorter.busy:
                    silent_since = silent_since or time.monotonic()
                    if time.monotonic() > silent_since + KEEP_ALIVE_SECONDS:
                        ready = self._dialect.keep_alive
                if ready:
                    if not client.started:
                        await client.start(reply.status, headers)
                    await write(ready)
                    silent_since = None
                if sorter.ended:
                    await _read_to_end(reply)
                    break
        finally:
            watch.cancel()
        rest = sorter.finish()
        if not (sorter.ended or self.reading.finished):
            raise UpstreamFailed("the provider's stream ended before the reply was complete")
        if self._vetting and (sorter.written() or not self.reading.failed):
            rest = self._vetting.finish() + rest
        if self.reading.failed:
            rest = self._route.endpoint.without_secrets(rest)
        return self._withheld(client) or Answer(reply.status, headers, rest)

    def _withheld(self, client: Client | None) -> Answer | None:
        """A blocked reply has been read to its end, so that it is charged as the provider counted it."""
        if not (self._screen and self._screen.blocked):
            return None
        self.reading.calls.clear()
        refusal = Blocked("the model's reply was withheld by this team's output checks")
        if client and client.started:
            return Answer(refusal.status, [], self._dialect.error_event(refusal))
        headers = [(b"content-type", b"application/json"), (b"x-tallygate-call", self._hold.call.id.encode())]
        return Answer(refusal.status, headers, jsonio.encode(self._dialect.error(refusal)))

    async def _close_when_left(self, client: Client, reply: Response) -> None:
        await client.hung_up()
        self._ending = "left"
        reply.close()


async def _read_to_end(reply: Response) -> None:
    """The end of the body follows the last event at once. Reading it keeps the connection for reuse."""
    with suppress(TimeoutError, UpstreamFailed):
        async with asyncio.timeout(0.05):
            await reply.chunk()
