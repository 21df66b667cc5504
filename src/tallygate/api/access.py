"""How a route says who may call it."""

from typing import Any

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission

_BEARER = Depends(HTTPBearer(auto_error=False, description="A Tallygate key."))


def require(admission: Admission, scope: Scope) -> Any:
    """Use as `caller: Annotated[Caller, require(admission, Scope.ADMIN)]`."""

    async def caller(request: Request, _documented: object = _BEARER) -> Caller:
        return await admission.admit(dict(request.scope["headers"]), scope)

    return Depends(caller)
