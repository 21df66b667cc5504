"""Checks what a request brings before FastAPI parses it."""

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallygate.api.access import requirements
from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.doors.exchange import ClientLeft, Exchange

MAX_BODY_BYTES = 4 * 2**20
#: The `openapi_extra` of a route whose body is a file. It may be as large as a door's, and is not parsed.
UPLOAD = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
#: That of a route which reads a form itself.
FORM = {"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": {"type": "object"}}}}}


class RefusedBody(HTTPException):
    """Carries a refusal through FastAPI's body parser, which turns any other error into its own 400."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.status)
        self.refusal = refusal


class BodyGuard:
    """A body is read only once its route is known, and its sender admitted.

    A route that declares none gets none: a stream's watch for a hang-up would read it too late to refuse it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = True

        async def checked_receive() -> Message:
            nonlocal unread
            if not unread:
                return await receive()
            unread = False
            try:
                return {"type": "http.request", "body": await _body(Exchange(scope, receive, send))}
            except Refusal as refusal:
                raise RefusedBody(refusal) from None
            except ClientLeft:
                return {"type": "http.disconnect"}

        await self._app(scope, checked_receive, send)


async def refuse_nul_in_url(request: Request) -> None:
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise _nul("URL")


async def _body(exchange: Exchange) -> bytes:
    route = exchange.scope.get("route")
    extra = getattr(route, "openapi_extra", None)
    if extra not in (UPLOAD, FORM) and not getattr(route, "body_field", None):
        return b""
    for requirement in requirements(route):
        await requirement(Request(exchange.scope))
    if extra == UPLOAD:
        return await exchange.body()
    body = await exchange.body(MAX_BODY_BYTES)
    if body and b"json" in exchange.headers.get(b"content-type", b"").lower():
        jsonio.parse(body)
        if rb"\u0000" in body.replace(rb"\\", b""):
            raise _nul("request body")
    return body


def _nul(part: str) -> Refusal:
    """PostgreSQL cannot store one, or even compare with it."""
    return Refusal(f"the {part} has a NUL character in it")
