"""Probes for a load balancer. They are plain routes, or the first probe would build the whole API."""

from asyncio import Event

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tallygate.core.errors import Refusal, Unavailable
from tallygate.doors.exchange import refusal_headers
from tallygate.store import Changes
from tallygate.telemetry.requests import EXPECTED


def routes(changes: Changes, stopping: Event) -> list[Route]:
    async def alive(_request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        """The database answers too, and the process has not been told to stop."""
        if stopping.is_set():
            request.scope[EXPECTED] = True
            return _refused(Unavailable("this replica is shutting down", code="draining"))
        try:
            await changes.refresh()
        except Refusal as refusal:
            return _refused(refusal)
        return await alive(request)

    return [Route("/healthz", alive), Route("/readyz", ready)]


def _refused(refusal: Refusal) -> Response:
    response = JSONResponse({"error": {"code": refusal.code, "message": str(refusal)}}, refusal.status)
    response.raw_headers += refusal_headers(refusal)
    return response
