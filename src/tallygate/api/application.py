"""The FastAPI application, and the one shape of its errors."""

from collections.abc import Iterable
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse

from tallygate.core.errors import Refusal
from tallygate.doors.exchange import refusal_headers


def application(routers: Iterable[APIRouter]) -> FastAPI:
    app = FastAPI(title="Tallygate", version=version("tallygate"), docs_url=None, redoc_url=None)
    for router in routers:
        app.include_router(router)

    @app.exception_handler(Refusal)
    async def refused(_request: Request, refusal: Refusal) -> Response:
        headers = {name.decode(): value.decode() for name, value in refusal_headers(refusal)}
        return JSONResponse(
            {"error": {"code": refusal.code, "message": str(refusal)}}, refusal.status, headers
        )

    return app
