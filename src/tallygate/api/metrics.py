"""Prometheus's scrape. It names every tenant, so it is the operator's."""

import hmac
from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response, Security
from fastapi.responses import PlainTextResponse

from tallygate.api.access import Holder, Requirement
from tallygate.core.callers import SYSTEM, Actor, Caller, Scope
from tallygate.doors.admission import Admission

_FORMAT = "text/plain; version=0.0.4"
_SCRAPER = Caller(tenant=SYSTEM, actor=Actor("service", "metrics"), scopes=frozenset(), credential="metrics")


class _OperatorOrToken(Requirement):
    """The token opens nothing else, and is checked without the database, so that an outage can be seen."""

    def __init__(self, admission: Admission, token: str | None) -> None:
        super().__init__(admission, Scope.ADMIN, Holder.OPERATOR)
        self._token = token

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        scheme, _, sent = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
        if self._token and scheme.lower() == b"bearer" and hmac.compare_digest(sent, self._token.encode()):
            return _SCRAPER
        return await super().__call__(request)


def router(admission: Admission, token: str | None, scrape: Callable[[], Awaitable[bytes]]) -> APIRouter:
    routes = APIRouter(tags=["health"])
    allowed = Security(_OperatorOrToken(admission, token), scopes=[Scope.ADMIN.value])

    @routes.get("/metrics", dependencies=[allowed], response_class=PlainTextResponse)
    async def read_metrics() -> Response:
        """For Prometheus, with an operator's key or the scrape token."""
        return Response(await scrape(), media_type=_FORMAT)

    return routes
