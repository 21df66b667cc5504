"""Aims the isolation gate of `tallygate.testing` at the gateway.

To cover a new route, add a `Case` to the file of its area in `cases/`, or add a file there.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fastapi.routing import iter_route_contexts

from tallygate import testing
from tallygate.app.asgi import build
from tallygate.app.deferred import Deferred
from tallygate.core.callers import SYSTEM, Scope
from tallygate.testing import ID, Reply
from tests.console.people import Person, csrf

__all__ = ["ID", "Case", "Gate", "routes_of"]

_ANY_METHOD = ("GET", "POST", "PUT", "PATCH", "DELETE")


@dataclass(frozen=True)
class Case(testing.Case):
    """Its functions are given a `Party`."""

    #: Only the operator's key is let in.
    operator: bool = False
    #: Puts the key in the request, where that is not as a bearer token.
    present: Callable | None = None
    #: A page of the console: the key signs in first, and a POST carries that session's CSRF token.
    console: bool = False


class Gate(testing.Target):
    volatile_headers = ("date", "x-tallygate-request")

    def __init__(self, world):
        super().__init__(world.gateway.http)
        self._world, self._gateway = world, world.gateway
        self._parties, self._sessions = [], {}

    def tenant(self):
        self._parties.append(self._world.party())
        return self._parties[-1]

    def key_without(self, tenant, scopes):
        return self._gateway.key(tenant.name, *set(Scope) - scopes, users=[tenant.user])

    def state(self, tenant):
        """Every change is audited, so the tenant's chain would name a stranger who made one."""
        strangers = {party.key_id for party in self._parties if party is not tenant}
        return [event for event in self._gateway.events(tenant.name) if event["actor"]["id"] in strangers]

    def routes(self):
        return routes_of(build(self._gateway.installation, self._gateway.url)[1])

    def rightful_key(self, case, owner):
        return self._gateway.key(SYSTEM, case.scope) if case.operator else owner.key

    def unwelcome(self, case, owner):
        if " /approvals" in case.route:
            case = replace(case, also=(*case.also, Scope.CONFIRM))
        own_key = {"the tenant's own key": (owner.key, 403)} if case.operator else {}
        return super().unwelcome(case, owner) | own_key

    def present(self, case, key):
        if not case.console:
            return case.present(key) if case.present else super().present(case, key)
        page, cookie = self._session(key)
        return {"headers": {"cookie": cookie}} | (
            {"data": {"csrf": csrf(page)}} if case.method == "POST" else {}
        )

    def send(self, case, method, key, request):
        if case.console and key and (page := self._session(key)[0]).is_error:
            return Reply(page.status_code, {}, page.content)
        return super().send(case, method, key, request)

    def _session(self, key):
        if key not in self._sessions:
            with Person(self._gateway.url) as person:
                page = person.post("sign-in", data={"key": key})
                cookies = {f"{cookie.name}={cookie.value}" for cookie in person.cookies.jar}
            self._sessions[key] = page, "; ".join(cookies)
        return self._sessions[key]


def routes_of(app):
    """Each method and path that `app.asgi.build` serves, with its query parameters. HEAD goes with GET."""
    router = app.app
    deferred = {route.app for route in router.routes if isinstance(route.app, Deferred)}
    doors = [route for route in router.routes if not isinstance(route.app, Deferred)]
    pages = [route for application in deferred for route in application.built().routes]
    return {
        f"{method} {route.path}": {parameter.alias for parameter in _query_parameters(route)}
        for route in iter_route_contexts([*doors, *pages, *router.default.built().routes])
        for method in route.methods or _ANY_METHOD
        if method != "HEAD" or "GET" not in route.methods
    }


def _query_parameters(route):
    waiting = [route.dependant] if getattr(route, "dependant", None) else []
    while waiting:
        dependant = waiting.pop()
        waiting += dependant.dependencies
        yield from dependant.query_params
