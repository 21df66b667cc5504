"""Gives each HTTP request an id, counts it, and logs and traces it where that is wanted."""

import logging
from collections.abc import Awaitable
from random import getrandbits
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallygate.telemetry import logs, spans
from tallygate.telemetry.metrics import OPEN_STREAMS, REQUESTS, RESPONSE_SECONDS

log = logging.getLogger("tallygate.requests")

ID_HEADER = b"x-tallygate-request"
#: Unless every request is to be logged, a flood of failures gets one line in this time.
FAILURE_LINE_SECONDS = 0.1
#: A route sets this in the scope where its 5xx is no fault.
EXPECTED = "tallygate.expected"

#: By the first part of the path. Any other is the control API's.
_DOORS = {
    **dict.fromkeys(("v1", "chat", "responses", "embeddings", "models"), ("models",)),
    **dict.fromkeys(("healthz", "readyz", "metrics"), ("probes",)),
    **{name: (name,) for name in ("mcp", "a2a", "console")},
}
_API = ("api",)
_UNTRACED = (("probes",), ("console",))
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_CLASSES = ("none", "1xx", "2xx", "3xx", "4xx", *["5xx"] * 5)


class Observed:
    def __init__(self, app: ASGIApp, *, log_all: bool) -> None:
        self._app = app
        self._log_all = log_all
        if not log_all:
            log.addFilter(logs.Seldom(FAILURE_LINE_SECONDS))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, request_id = perf_counter(), 0, f"req_{getrandbits(96):024x}"
        door = _DOORS.get(scope["path"][1:].partition("/")[0], _API)
        about = {"id": request_id}
        logs.request.set(about)

        def sending(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (ID_HEADER, request_id.encode())]
                RESPONSE_SECONDS.observe(door, perf_counter() - began)
                OPEN_STREAMS.values[door] += 1
            return send(message)

        with _span(scope) if spans.starter and door not in _UNTRACED else spans.OFF as span:
            ending = 500
            try:
                await self._app(scope, receive, sending)
                ending = 0
            finally:
                if status:
                    OPEN_STREAMS.values[door] -= 1
                status = status or ending
                REQUESTS.values[door[0], _CLASSES[status // 100]] += 1
                if span:
                    _describe(span, scope, status, request_id)
                failed = status >= 500 and not scope.get(EXPECTED)
                if self._log_all or failed:
                    _log(scope, status, perf_counter() - began, logging.ERROR if failed else logging.INFO)
        # After a crash it stays, for the line that the server then writes.
        return about.clear()


def _span(scope: Scope) -> spans.Span:
    sent = dict(scope["headers"]).get(spans.PARENT.encode(), b"")
    return spans.start("HTTP", "server", sent.decode("latin-1"))


def _target(scope: Scope) -> tuple[str, str | None]:
    """The route's pattern, since a path or a query may hold a name or a one-time link."""
    method = scope["method"] if scope["method"] in _METHODS else "_OTHER"
    return method, getattr(scope.get("route"), "path", None)


def _describe(span: spans.Span, scope: Scope, status: int, request_id: str) -> None:
    method, route = _target(scope)
    attributes = {
        "http.request.method": method,
        "http.route": route,
        "http.response.status_code": status or None,
        "tallygate.request.id": request_id,
    }
    span.describe(attributes, f"{method} {route}" if route else None)
    if status >= 500:
        span.fail(str(status))


def _log(scope: Scope, status: int, seconds: float, level: int) -> None:
    method, route = _target(scope)
    fields = {"method": method, "route": route, "status": status, "duration_ms": round(seconds * 1000, 1)}
    log.log(level, "request", extra=fields)
