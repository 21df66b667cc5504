"""The FastAPI application that holds every area's router."""

import warnings
from collections.abc import Iterable
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from tallygate.api.errors import Error, Errors
from tallygate.api.intake import BodyGuard, refuse_nul_in_url
from tallygate.audit import Refusals
from tallygate.core.errors import Refusal


def application(routers: Iterable[APIRouter], refusals: Refusals) -> FastAPI:
    # FastAPI hides this about its own wrappers while it builds them, but our models are built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    errors = Errors(refusals)
    app = FastAPI(
        title="Tallygate",
        summary="The control API. Models are at /v1 and tools at /mcp, each in its own protocol.",
        version=version("tallygate"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        dependencies=[Depends(refuse_nul_in_url)],
        responses={
            "4XX": {"model": Error, "description": "Refused."},
            "5XX": {"model": Error, "description": "The gateway or its database failed."},
        },
        exception_handlers={
            Refusal: errors.refused,
            RequestValidationError: errors.not_valid,
            HTTPException: errors.from_framework,
            Exception: errors.crashed,
        },
    )
    app.add_middleware(BodyGuard)
    for router in routers:
        app.include_router(router)
    return app
