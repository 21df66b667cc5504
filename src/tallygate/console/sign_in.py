"""Signing in by a link, a key or the tenant's identity provider, and signing out."""

from starlette.responses import RedirectResponse, Response

from tallygate.approvals.service import REVIEW_PATH
from tallygate.console import PATH, gatekeeping, oidc, sessions
from tallygate.console.area import Page
from tallygate.console.people import Presented, Proof
from tallygate.console.sessions import Session
from tallygate.console.visit import Stranger, Visit
from tallygate.core.callers import ANONYMOUS, SYSTEM
from tallygate.core.errors import Refusal, Unavailable
from tallygate.store import Transaction

#: The cookie goes to these alone, and so not with an ordinary request to another port of the host.
_COOKIE_PATHS = (PATH, REVIEW_PATH)


async def form(visit: Stranger, **_path: str) -> Response:
    asked_for = visit.request.url.path if visit.area and visit.request.method == "GET" else ""
    following = visit.form.text("next") or visit.query.text("next") or asked_for
    return await visit.page("sign_in", next=following, offer=await oidc.offer(visit))


async def turned_away(visit: Visit, refusal: Refusal) -> Response:
    if isinstance(refusal, Unavailable):
        raise refusal
    at_the_door = refusal.code == "no_session" and visit.request.url.path == PATH
    visit.refusal = None if at_the_door else refusal
    response = await form(visit)
    # A live page whose session has ended must not go on looking live.
    response.headers["hx-refresh"] = "true"
    return response


async def with_key(visit: Stranger) -> Response:
    proof = Presented(visit.form.text("key"), visit.form.text("user"))
    return await _begin(visit, proof, visit.form.text("next"))


async def link_page(visit: Stranger, token: str) -> Response:
    """A chat's preview, or a mail scanner, gets no further than this."""
    return await visit.page("link", invited=(await _link(visit, token)).proof)


async def with_link(visit: Stranger, token: str) -> Response:
    link = await _link(visit, token)
    return await _begin(visit, link.proof, PATH, link)


async def from_provider(visit: Stranger, team: str) -> Response:
    token, following = await oidc.finish(visit, team)
    response = await _begin(visit, Presented(token), following)
    visit.set_cookie(response, oidc.COOKIE, "", 0)
    return response


async def home(visit: Visit) -> Response:
    """Where the operator switches tenant, `area` keeps them on the same page if that tenant has it."""
    names = [area.name for area in visit.navigation]
    wanted = visit.query.text("area") or ("tenants" if visit.tenant == SYSTEM else "")
    return RedirectResponse(visit.url(wanted if wanted in names else names[0]), 303)


async def sign_out(visit: Visit) -> Response:
    tenant = SYSTEM if visit.is_operator else visit.tenant
    await visit.services.database.write(
        tenant, lambda tx: sessions.end(tx, visit.caller.actor, visit.session_id)
    )
    response = RedirectResponse(PATH, 303)
    for path in _COOKIE_PATHS:
        visit.set_cookie(response, gatekeeping.COOKIE, "", 0, path)
    return response


async def _link(visit: Stranger, token: str) -> Session:
    link = await visit.read(lambda db: visit.services.sessions.find(db, token, is_link=True))
    if link is None:
        await visit.services.admission.refusals.record(SYSTEM, ANONYMOUS, "auth", "invalid_link")
        raise sessions.spent()
    return link


async def _begin(visit: Stranger, proof: Proof, following: str, link: Session | None = None) -> Response:
    caller = await gatekeeping.admit(visit.services, proof)

    def begin(tx: Transaction) -> str:
        if link:
            sessions.spend(tx, link)
        return visit.services.sessions.begin(tx, caller, proof)

    token = await visit.services.database.write(caller.tenant, begin)
    response = RedirectResponse(following if following.startswith(f"{PATH}/") else PATH, 303)
    for path in _COOKIE_PATHS:
        visit.set_cookie(response, gatekeeping.COOKIE, token, path=path)
    return response


OPEN_PAGES = [
    Page("GET", f"{PATH}/sign-in", form, None),
    Page("POST", f"{PATH}/sign-in", with_key, None, form),
    Page("GET", f"{PATH}/link/{{token}}", link_page, None, form),
    Page("POST", f"{PATH}/link/{{token}}", with_link, None, form),
    Page("GET", oidc.START_PATH, oidc.start, None, form),
    Page("GET", oidc.CALLBACK_PATH, from_provider, None, form),
]
PAGES = [Page("GET", PATH, home, None), Page("POST", f"{PATH}/sign-out", sign_out, None)]
