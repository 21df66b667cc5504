"""Turns away requests that a web page made a browser send, by DNS rebinding or across origins."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from tallygate.config import Deployment
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.doors.exchange import Exchange

LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})


class OriginGuard:
    def __init__(
        self, app: ASGIApp, listening_on: str, deployment: Callable[[], Awaitable[Deployment]]
    ) -> None:
        self.app = app
        self._own = LOOPBACK | {listening_on}
        #: A gateway that listens on the network is reached under names that it cannot know.
        self._any_host = listening_on not in LOOPBACK
        self._deployment = deployment

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            host, origin = _hostname(headers.get(b"host", b"")), headers.get(b"origin")
            if origin is not None or host not in self._own:
                try:
                    await self._check(host, origin)
                except Refusal as refusal:
                    return await Exchange(scope, receive, send).refuse(refusal)
        return await self.app(scope, receive, send)

    async def _check(self, host: str, origin: bytes | None) -> None:
        names = [] if self._any_host else [host]
        if origin is not None:
            names.append(_hostname(origin))
        for name in set(names) - self._own:
            deployment = await self._deployment()
            allowed = [*deployment.allowed_hosts, deployment.public_url or ""]
            if not name or name not in {_hostname(entry.encode()) for entry in allowed}:
                raise Forbidden(
                    f"requests to or from {quoted(name)} are not accepted",
                    code="host_not_allowed",
                    hint="the operator can add it to allowed_hosts",
                )


@lru_cache(maxsize=256)
def _hostname(value: bytes) -> str:
    text = value.decode("latin-1")
    try:
        return urlsplit(text if "//" in text else f"//{text}").hostname or ""
    except ValueError:
        return ""
