"""Every route of the console, and what is done around each."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, Router, request_response

from tallygate.console import areas, assets, forms, gatekeeping, review, sign_in
from tallygate.console.area import Area, Page
from tallygate.console.services import Services
from tallygate.console.visit import PREFERENCES, Stranger, Visit
from tallygate.core.errors import NotFound, Refusal

V = TypeVar("V", bound=Stranger)
log = logging.getLogger("tallygate")

_PREFERENCE_SECONDS = 365 * 24 * 3600
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    # With no-referrer a browser would send its form with the origin "null".
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


class _Crashed(Refusal):
    status = 500


def application(services: Services) -> Router:
    routes = [Route(path, assets.serve) for path in assets.PATHS]
    for page in (*sign_in.OPEN_PAGES, *review.OPEN_PAGES):
        endpoint = partial(_serve, services, Stranger, partial(_open, page))
        routes.append(Route(page.path, endpoint, methods=[page.method]))
    guarded: list[tuple[Area | None, Page]] = [(None, page) for page in sign_in.PAGES]
    guarded += [(area, page) for area in areas.every() for page in area.pages]
    for area, page in guarded:
        endpoint = partial(_serve, services, Visit, partial(_guarded, area, page))
        routes.append(Route(page.path, endpoint, methods=[page.method]))
    return Router(routes, default=request_response(partial(_serve, services, Stranger, _missing)))


async def _serve(
    services: Services, kind: type[V], answer: Callable[[V], Awaitable[Response]], request: Request
) -> Response:
    visit = kind(services, request)
    try:
        visit.public_url = await services.admission.public_url()
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise Refusal("the address has a NUL character in it")
        response = await answer(visit)
    except Refusal as refusal:
        response = await _refused(visit, refusal)
    except ClientDisconnect:
        response = Response(status_code=400)
    except Exception:
        log.exception("a page of the console failed")
        response = await _refused(visit, _Crashed("the gateway failed; the cause is in its log"))
    for name, choices in PREFERENCES.items():
        if (chosen := visit.query.text(name)) in choices:
            visit.set_cookie(response, name, chosen, _PREFERENCE_SECONDS)
    response.headers.update(_HEADERS)
    return response


async def _open(page: Page, visit: Stranger) -> Response:
    try:
        if page.method == "POST":
            visit.form = await forms.read(visit.request, visit.public_url)
        return await page.handler(visit, **visit.request.path_params)
    except Refusal as refusal:
        return await _again(page, visit, refusal)


async def _guarded(area: Area | None, page: Page, visit: Visit) -> Response:
    visit.area = area
    try:
        await gatekeeping.identify(visit)
    except Refusal as refusal:
        return await sign_in.turned_away(visit, refusal)
    accepted = False
    try:
        gatekeeping.check(visit, page)
        if page.method == "POST":
            visit.form = await forms.read(visit.request, visit.public_url)
            gatekeeping.check_csrf(visit)
        accepted = True
        return await page.handler(visit, **visit.request.path_params)
    except Refusal as refusal:
        await gatekeeping.record(visit, visit.caller, refusal, f"{page.method} {page.path}")
        if not accepted:
            raise
        return await _again(page, visit, refusal)


async def _again(page: Page, visit: Stranger, refusal: Refusal) -> Response:
    if page.again is None:
        raise refusal
    visit.refusal = refusal
    return await page.again(visit, **visit.request.path_params)


async def _missing(_visit: Stranger) -> Response:
    raise NotFound("there is no such page")


async def _refused(visit: Stranger, refusal: Refusal) -> Response:
    visit.refusal = refusal
    return await visit.page("error", signed_in=hasattr(visit, "navigation"))
