"""Checks what a request brings before FastAPI parses it."""

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallygate.api.access import requirements
from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.doors.exchange import ClientLeft, Exchange

MAX_BODY_BYTES = 4 * 2**20


class RefusedBody(HTTPException):
    """Carries a refusal through FastAPI's body parser, which turns any other error into its own 400."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.status)
        self.refusal = refusal


class BodyGuard:
    """A body is read only once its route is known, and its sender admitted."""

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
    for requirement in requirements(exchange.scope.get("route")):
        await requirement(Request(exchange.scope))
    body = await exchange.body(MAX_BODY_BYTES)
    if body and b"json" in exchange.headers.get(b"content-type", b"").lower():
        jsonio.parse(body)
        if rb"\u0000" in body.replace(rb"\\", b""):
            raise _nul("request body")
    return body


def _nul(part: str) -> Refusal:
    """PostgreSQL cannot store one, or even compare with it."""
    return Refusal(f"the {part} has a NUL character in it")
