"""The one shape of the API's errors."""

import re
from collections.abc import Sequence
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException

from tallygate.api.access import admitted
from tallygate.api.intake import RefusedBody
from tallygate.audit import Refusals
from tallygate.config.loader import invalid
from tallygate.core.errors import Refusal
from tallygate.doors.exchange import refusal_headers
from tallygate.identity import keys

_MODEL_PATHS = ("/chat/completions", "/responses", "/messages", "/embeddings", "/models")
_KEY = re.compile(rf"{keys.PREFIX}[0-9a-f]{{8,}}")


class Cause(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Cause


class Errors:
    def __init__(self, refusals: Refusals) -> None:
        self._refusals = refusals

    async def refused(self, request: Request, refusal: Refusal) -> Response:
        # A caller who was not admitted is on the record already.
        if caller := admitted(request):
            route = f"{request.method} {request.scope['route'].path}"
            await self._refusals.record(caller.tenant, caller.actor, "api", refusal.code, resource=route)
        response = _error(refusal.status, refusal.code, str(refusal))
        response.headers.update({name.decode(): value.decode() for name, value in refusal_headers(refusal)})
        return response

    async def not_valid(self, request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            hint = "send the header 'Content-Type: application/json'"
            return await self.refused(request, Refusal("the request body is not marked as JSON", hint=hint))
        return await self.refused(request, invalid(_by_parameter(error.errors())))

    async def from_framework(self, request: Request, error: HTTPException) -> Response:
        if isinstance(error, RefusedBody):
            return await self.refused(request, error.refusal)
        status = HTTPStatus(error.status_code)
        message = error.detail.lower()
        if status is HTTPStatus.NOT_FOUND and request.url.path.endswith(_MODEL_PATHS):
            message += " (the base URL ends in /v1 for OpenAI's clients, and has no /v1 for Anthropic's)"
        response = _error(status, status.name.lower(), message)
        response.headers.update(error.headers or {})
        return response

    async def crashed(self, _request: Request, _error_raised: Exception) -> Response:
        return _error(500, "internal_error", "the gateway failed; the cause is in its log")


def _by_parameter(errors: Sequence[ErrorDetails]) -> list[ErrorDetails]:
    """A parameter of several types fails once for each, under the type's internal name."""
    merged: dict[tuple[int | str, ...], ErrorDetails] = {}
    for error in errors:
        where = error["loc"] if error["loc"][0] == "body" else error["loc"][:2]
        first = merged.get(where)
        if first is None:
            merged[where] = {**error, "loc": where}
        elif "expected" in first.get("ctx", {}) and "expected" in error.get("ctx", {}):
            first["ctx"] = {"expected": f"{first['ctx']['expected']}, or {error['ctx']['expected']}"}
    return list(merged.values())


def _error(status: int, code: str, message: str) -> Response:
    """A message may quote what the caller sent, and a key may have been pasted there."""
    cause = Cause(code=code, message=_KEY.sub(f"{keys.PREFIX}…", message))
    return JSONResponse(Error(error=cause).model_dump(), status)
