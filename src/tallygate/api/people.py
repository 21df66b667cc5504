"""Lets in the people who answer requests and review notes, who may have signed in and hold no key."""

from collections.abc import Mapping
from contextlib import suppress

from fastapi import Request
from fastapi.security.utils import get_authorization_scheme_param

from tallygate.api.access import Requirement, admitted, as_expected
from tallygate.api.endpoints import Needs
from tallygate.core.callers import AGENT_SCOPES, Caller, Scope
from tallygate.doors.admission import Admission, Headers
from tallygate.identity import Rejected


async def admit_person(
    admission: Admission, headers: Mapping[bytes, bytes], otherwise: Scope | None = None
) -> Caller:
    """An approver, or a user with no role who signed in through a client for staff, which no agent has."""
    _, token = get_authorization_scheme_param(headers.get(b"authorization", b"").decode("latin-1"))
    with suppress(Rejected):
        caller = await admission.sign_ins.authenticate(token.encode("latin-1"))
        oidc = (await admission.tenants.active(caller.tenant)).settings.oidc
        through_staff_client = oidc and oidc.staff and caller.agent in oidc.staff.clients
        if through_staff_client and caller.user and not caller.scopes & AGENT_SCOPES:
            return caller
    return await admission.admit(headers, Scope.APPROVE, otherwise)


class Person(Requirement):
    def __init__(self, admission: Admission, needs: Needs) -> None:
        super().__init__(admission, needs.scope, needs.holder)
        self._otherwise = needs.or_scope

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        return as_expected(request, admitted(request) or await self._admit_in_turn(request))

    async def _admit(self, headers: Headers) -> Caller:
        return await admit_person(self._admission, headers, self._otherwise)
