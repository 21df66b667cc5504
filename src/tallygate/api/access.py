"""How a route says who may call it."""

from typing import Any

from fastapi import Request, Security
from fastapi.security import HTTPBearer
from msgspec.structs import replace

from tallygate.api.endpoints import Holder as Holder
from tallygate.core.callers import EXPECTED_TENANT, SYSTEM, Actor, Caller, Scope
from tallygate.core.errors import Forbidden, quoted
from tallygate.doors.admission import Admission, Headers

_CALLER = "tallygate.caller"


class Requirement(HTTPBearer):
    def __init__(self, admission: Admission, scope: Scope, holder: Holder, *, stops: bool = False) -> None:
        super().__init__(
            scheme_name="key", description="A Tallygate key. Each route lists the scope it needs."
        )
        self.scope = scope
        self.holder = holder
        self._admission = admission
        self._line = "stops" if stops else scope

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        """Runs before the body is read and again as a dependency, but admits only once."""
        caller = admitted(request) or await self._admit_in_turn(request)
        if self.scope not in caller.scopes:
            raise Forbidden(f"this credential does not have the scope '{self.scope}'", code="missing_scope")
        if self.holder not in (Holder.EITHER, Holder.OPERATOR if caller.tenant == SYSTEM else Holder.TENANT):
            raise Forbidden(
                f"this needs {self.holder.value} key", code="wrong_key_holder", hint=_way_in(caller)
            )
        return as_expected(request, caller)

    async def _admit(self, headers: Headers) -> Caller:
        caller = await self._admission.admit(headers, self.scope)
        if caller.tenant == SYSTEM:
            return replace(caller, actor=Actor("operator", caller.credential))
        return caller

    async def _admit_in_turn(self, request: Request) -> Caller:
        headers = dict(request.scope["headers"])
        request.scope[_CALLER] = caller = await self._admit(headers)
        if await self._admission.wait_turn(caller, self._line):
            # Admission records its own refusals.
            del request.scope[_CALLER]
            request.scope[_CALLER] = caller = await self._admit(headers)
        return caller


def require(admission: Admission, scope: Scope, holder: Holder = Holder.TENANT) -> Any:
    """Use as `caller: Annotated[Caller, require(admission, Scope.ADMIN)]`."""
    return Security(Requirement(admission, scope, holder), scopes=[scope.value])


def as_expected(request: Request, caller: Caller) -> Caller:
    """The header never chooses a tenant. It stops an order for one from being carried out on another."""
    if (expected := request.headers.get(EXPECTED_TENANT, caller.tenant)) != caller.tenant:
        whose = "the operator" if caller.tenant == SYSTEM else repr(caller.tenant)
        message = f"this key is for {whose}, not {quoted(expected)}"
        raise Forbidden(message, code="wrong_tenant", hint=_way_in(caller))
    return caller


def _way_in(caller: Caller) -> str | None:
    if caller.tenant == SYSTEM and Scope.ADMIN in caller.scopes:
        return "make a key of the tenant with `tallygate key create TENANT --scope ...`, and use that"
    return None


def admitted(request: Request) -> Caller | None:
    return request.scope.get(_CALLER)


def requirements(route: object) -> list[Requirement]:
    dependant = getattr(route, "dependant", None)
    return [d.call for d in dependant.dependencies if isinstance(d.call, Requirement)] if dependant else []
