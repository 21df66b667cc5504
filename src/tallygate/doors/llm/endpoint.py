"""What every route of the model door shares: admission, and refusals in the calling API's own shape."""

import math
from collections.abc import Awaitable, Callable

from starlette import types

from tallygate.audit import Refusals
from tallygate.budget import Spent
from tallygate.core import jsonio
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import OverLimit, Refusal, UpstreamFailed
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import ClientLeft, Exchange, refusal_headers
from tallygate.doors.pacing import Pacer
from tallygate.models.attempt import Answer
from tallygate.models.dialects import CHAT, MESSAGES, Dialect
from tallygate.models.oversight import Denied

Handler = Callable[[Exchange, Caller], Awaitable[Answer]]


class Endpoint:
    def __init__(
        self, admission: Admission, refusals: Refusals, dialect: Dialect | None, handler: Handler
    ) -> None:
        """With no `dialect`, the route serves both families of API."""
        self._admission = admission
        self._refusals = refusals
        self._dialect = dialect
        self._handler = handler
        self._pacer = Pacer()

    async def __call__(self, scope: types.Scope, receive: types.Receive, send: types.Send) -> None:
        exchange = Exchange(scope, receive, send)
        caller = None
        try:
            caller = await self._admission.admit(exchange.headers, Scope.GATEWAY)
            with await self._admission.seat(caller, exchange, Scope.GATEWAY):
                answer = await self._handler(exchange, caller)
        except ClientLeft:
            return
        except Refusal as refusal:
            # These two are already on the record, with their details.
            if caller and not isinstance(refusal, UpstreamFailed | Denied):
                await self._refusals.record(
                    caller.tenant, caller.actor, "model.call", refusal.code, run=caller.run
                )
            if caller and not exchange.started:
                await self._pacer.wait(caller.tenant, refusal)
            answer = self._refusal(exchange, refusal)
        if exchange.started:
            await exchange.end(answer.body)
        else:
            await exchange.respond(answer.status, answer.body, answer.headers)

    def _refusal(self, exchange: Exchange, refusal: Refusal) -> Answer:
        dialect = self._dialect or (MESSAGES if b"anthropic-version" in exchange.headers else CHAT)
        if exchange.started:
            return Answer(refusal.status, [], dialect.error_event(refusal))
        headers = refusal_headers(refusal)
        if isinstance(refusal, Spent) or refusal.code == "provider_misconfigured":
            headers.append((b"x-should-retry", b"false"))
        elif isinstance(refusal, OverLimit):
            headers.append((b"retry-after-ms", b"%d" % math.ceil(refusal.retry_after * 1000)))
        return Answer(refusal.status, headers, jsonio.encode(dialect.error(refusal)))
