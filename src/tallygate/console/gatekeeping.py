"""From a cookie to a person, and whether a page is theirs to open."""

import hmac
from contextlib import suppress

from sqlalchemy import Connection

from tallygate import observing
from tallygate.api.people import admit_person
from tallygate.console import areas, people
from tallygate.console.area import Area, Page
from tallygate.console.people import Invited, Proof
from tallygate.console.services import Services
from tallygate.console.sessions import Session
from tallygate.console.visit import Stranger, Visit
from tallygate.core.callers import SYSTEM, Caller, Scope
from tallygate.core.errors import Forbidden, NotFound, Refusal, Unauthenticated, quoted
from tallygate.identity import Rejected, keys, tenants
from tallygate.store import sight

COOKIE = "session"


async def admit(services: Services, proof: Proof) -> Caller:
    admission = services.admission
    if isinstance(proof, Invited):
        caller = proof.caller(services.secrets)
        if caller.tenant != SYSTEM:
            await admission.tenants.active(caller.tenant)
        return caller
    held: frozenset[Scope] = frozenset()
    with suppress(Rejected):
        issuer = admission.keys if proof.credential.startswith(keys.PREFIX) else admission.sign_ins
        held = (await issuer.authenticate(proof.credential.encode())).scopes
    if Scope.APPROVE not in held and not held.isdisjoint({Scope.ADMIN, Scope.AUDIT}):
        return await admission.admit(proof.headers, Scope.ADMIN, Scope.AUDIT)
    return await admit_person(admission, proof.headers)


async def session_of(visit: Stranger) -> Session | None:
    token = visit.cookie(COOKIE)
    return await visit.read(lambda db: visit.services.sessions.find(db, token)) if token else None


async def identify(visit: Visit) -> None:
    session = await session_of(visit)
    if session is None:
        raise Unauthenticated("you are not signed in", code="no_session")
    caller = await admit(visit.services, session.proof)
    sight.limit_to(caller.tenant)
    if await visit.services.admission.wait_turn(caller, "console"):
        caller = await admit(visit.services, session.proof)
    visit.csrf, visit.session_id = session.csrf, session.id
    visit.roles, visit.tenants = people.roles(caller), []
    if people.is_operator(caller):
        visit.tenants = await visit.read(_tenant_names)
        invited_to = session.proof.tenant if isinstance(session.proof, Invited) else SYSTEM
        first = invited_to if invited_to in visit.tenants[:-1] else visit.tenants[0]
        wanted = visit.query.text("tenant") or first
        caller = people.operating(
            visit.services.secrets, caller, wanted if wanted in visit.tenants else first
        )
    visit.caller = caller
    visit.observing = await visit.read(lambda db: observing.status(db, caller.tenant))
    visit.navigation = [area for area in areas.every() if _offers(visit, area) and _concerns(visit, area)]


def check(visit: Visit, page: Page) -> None:
    if visit.is_operator and (wanted := visit.query.text("tenant")) not in ("", visit.tenant):
        raise NotFound(f"there is no tenant {quoted(wanted)}")
    if not visit.may(page.scopes) or (visit.area and not _offers(visit, visit.area)):
        raise Forbidden("this page is not open to your role in this tenant", code="missing_scope")


def check_csrf(visit: Visit) -> None:
    if not hmac.compare_digest(visit.form.text("csrf").encode(), visit.csrf.encode()):
        raise Forbidden("this form is out of date", code="bad_csrf_token", hint="load the page again")


async def record(visit: Stranger, caller: Caller, refusal: Refusal, route: str) -> None:
    refusals = visit.services.admission.refusals
    await refusals.record(caller.tenant, caller.actor, "console", refusal.code, resource=route)


def _offers(visit: Visit, area: Area) -> bool:
    return (visit.is_operator or not area.operator_only) and (area.system or visit.tenant != SYSTEM)


def _concerns(visit: Visit, area: Area) -> bool:
    """An area that is open to all shows a person their own things, and one with no name has none."""
    return visit.may(area.scopes or [Scope.APPROVE]) or (area.scopes is None and bool(visit.caller.user))


def _tenant_names(connection: Connection) -> list[str]:
    return [*tenants.active_names(connection), SYSTEM]
