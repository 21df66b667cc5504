"""Connects a user's account in a browser. The form takes the credential, since a browser sends none."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import RedirectResponse

from tallygate.api import browser
from tallygate.api.connections import Targets
from tallygate.api.intake import FORM
from tallygate.audit import Refusals
from tallygate.core.callers import ANONYMOUS, Scope
from tallygate.core.errors import Forbidden, NotFound, Refusal
from tallygate.doors.admission import Admission
from tallygate.upstreams.credentials import Connections
from tallygate.upstreams.credentials.connecting import FLOW_SECONDS, is_per_user, stale

#: Anything else in the path would be text that an outsider can put on our page.
_Name = Annotated[str, Path(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


def router(admission: Admission, targets: Targets, connections: Connections, refusals: Refusals) -> APIRouter:
    routes = APIRouter(prefix="/connect", include_in_schema=False)

    @routes.get("/{server}")
    async def sign_in_form(server: _Name) -> Response:
        return browser.sign_in_page(server)

    @routes.post("/{server}", openapi_extra=FORM)
    async def sign_in(request: Request, server: _Name) -> Response:
        caller, secret = None, secrets.token_urlsafe(32)
        try:
            # Another site could post its own key, and so collect the account of whoever then consents.
            if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
                raise Forbidden("this form was sent from another site", code="cross_site")
            form = await browser.form_of(request)
            presented = {
                b"x-api-key": form.get("key", "").strip().encode(),
                b"x-tallygate-user": form.get("user", "").strip().encode(),
            }
            caller = await admission.admit(presented, Scope.MCP)
            page = await connections.begin(await targets.get(caller.tenant, server), caller, secret)
        except Refusal as refusal:
            if caller:
                await refusals.record(caller.tenant, caller.actor, "connection.create", refusal.code)
            return browser.refusal_page(refusal)
        response = RedirectResponse(page, 303)
        secure = await connections.over_https()
        response.set_cookie(_cookie(server, secure), secret, FLOW_SECONDS, secure=secure, httponly=True)
        return response

    @routes.get("/{tenant}/{server}/callback")
    async def come_back(
        request: Request,
        tenant: _Name,
        server: _Name,
        state: str = "",
        code: str | None = None,
        error: str = "",
    ) -> Response:
        try:
            target = await targets.get(tenant, server)
        except NotFound:
            target = None
        # Anybody can ask here, so the answer must not tell which servers there are.
        if target is None or not is_per_user(target):
            return browser.refusal_page(stale())
        secret = request.cookies.get(_cookie(server, await connections.over_https()), "")
        try:
            confirmation = await connections.come_back(target, state, code, secret, error)
        except Refusal as refusal:
            await refusals.record(tenant, ANONYMOUS, "connection.create", refusal.code, resource=server)
            return browser.refusal_page(refusal)
        return (
            browser.confirmation_page(server, confirmation)
            if confirmation
            else browser.connected_page(server)
        )

    return routes


def _cookie(server: str, secure: bool) -> str:
    """With the prefix, a sibling domain cannot plant one."""
    return f"{'__Host-' if secure else ''}tallygate-connect-{server}"
