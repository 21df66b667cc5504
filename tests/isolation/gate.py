"""The isolation gate: what a case says about a route, and the checks that every case gets.

To cover a new route, add a `Case` to the file of its area in `cases/`, or add a file there.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from fastapi.routing import iter_route_contexts

from tallygate.app.console import Deferred
from tallygate.core.callers import SYSTEM, Scope
from tests.console.people import Person, csrf
from tests.support.gateway import bearer

#: Stands for the id of the owner's object, anywhere in a case's request.
ID = "<id>"
_ANY_METHOD = ("GET", "POST", "PUT", "PATCH", "DELETE")
_PAGING = {"limit", "cursor"}


@dataclass(frozen=True)
class Case:
    """One way to call one route. A route needs one for each place where it takes an id.

    If the request holds `ID`, a stranger must get what an id that does not exist gets. If it does not,
    what `make` returns must be in the owner's answer and not in a stranger's.
    """

    #: The method and the path, as the application has them.
    route: str
    #: None for a route that anybody may call.
    scope: str | None
    #: Makes an object of the `Party` that it is given, and returns its id.
    make: Callable | None = None
    #: Arguments for the HTTP client, or a function of the owner that gives them once `make` has run.
    request: dict | Callable = field(default_factory=dict)
    #: Default: the route's, with `ID` for each parameter.
    path: str | None = None
    #: Query parameters that name no object.
    plain: tuple[str, ...] = ()
    #: Only the operator's key is let in.
    operator: bool = False
    #: Puts the key in the request, and returns its further arguments.
    present: Callable = lambda key: {"headers": bearer(key)}
    #: What the owner gets, where that is not a success.
    status: int | None = None
    #: Text in the owner's answer, for a protocol whose failures have the status 200 too.
    shows: str = ""
    #: For a route that answers everybody alike: whether the owner's object survived a stranger's call.
    intact: Callable | None = None
    #: A page of the console: the key signs in first, and a POST carries that session's CSRF token.
    console: bool = False
    #: Other scopes that let a key in.
    also: tuple[str, ...] = ()


def routes_of(app):
    """Each method and path that `app.asgi.build` serves, with its query parameters. HEAD goes with GET."""
    router = app.app
    deferred = {route.app for route in router.routes if isinstance(route.app, Deferred)}
    doors = [route for route in router.routes if not isinstance(route.app, Deferred)]
    pages = [route for application in deferred for route in application.built().routes]
    return {
        f"{method} {route.path}": {parameter.alias for parameter in _query_parameters(route)}
        for route in iter_route_contexts([*doors, *pages, *router.default.routes])
        for method in route.methods or _ANY_METHOD
        if method != "HEAD" or "GET" not in route.methods
    }


def _query_parameters(route):
    waiting = [route.dependant] if getattr(route, "dependant", None) else []
    while waiting:
        dependant = waiting.pop()
        waiting += dependant.dependencies
        yield from dependant.query_params


def gaps(app, cases):
    """Routes and query parameters with no case, and cases with no route."""
    routes, found = routes_of(app), set()
    for route, parameters in routes.items():
        own = [case for case in cases if case.route == route]
        tried = {name for case in own for name in (*case.plain, *_fixed(case).get("params", ()))}
        if not own:
            found.add(f"no case for {route}")
        elif "{" in route and not any(case.make for case in own):
            found.add(f"no object is made for {route}")
        else:
            found.update(f"no case for ?{name} of {route}" for name in parameters - tried - _PAGING)
    return sorted(found | {f"no route for {case.route}" for case in cases if case.route not in routes})


def _fixed(case):
    return {} if callable(case.request) else case.request


def check(world, case):
    """The owner calls last, which also shows that the others' calls did its object no harm."""
    owner, stranger = world.party(), world.party()
    real = case.make(owner) if case.make else ""
    call = _Call(world, case, case.request(owner) if callable(case.request) else case.request)

    if case.scope:
        _check_credentials(call, owner, real)
    theirs = _check_stranger(call, owner, stranger, real)
    if case.intact:
        assert case.intact(owner), "a stranger changed the owner's object"

    own = call(world.gateway.key(SYSTEM, case.scope) if case.operator else owner.key, real)
    assert own.status_code == case.status if case.status else own.status_code < 400, own.text
    assert case.shows in own.text
    if case.make and case.scope and not case.intact:
        if call.names_object:
            assert _answer(own, real) != _answer(theirs, real), "the case does not reach the owner's object"
        else:
            assert real in own.text, "the case does not reach the owner's object"


def _check_credentials(call, owner, real):
    case = call.case
    admitted = {case.scope, *case.also, *([Scope.CONFIRM] if " /approvals" in case.route else [])}
    every_other_scope = call.world.gateway.key(owner.name, *set(Scope) - admitted, users=[owner.user])
    turned_away = [("no key", None, 401), ("no scope", every_other_scope, 403)]
    if case.operator:
        turned_away.append(("the tenant's own key", owner.key, 403))
    for who, key, status in turned_away:
        assert call(key, real).status_code == status, f"a caller with {who} is not refused with {status}"
        if call.method == "GET":
            assert call(key, real, "HEAD").status_code in (status, 405), f"HEAD lets in {who}"


def _check_stranger(call, owner, stranger, real):
    theirs = call(stranger.key, real)
    assert theirs.status_code < 500, theirs.text
    if call.names_object:
        missing = real[:-8] + "".join("1" if character == "0" else "0" for character in real[-8:])
        unknown = call(stranger.key, missing)
        assert _answer(theirs, real) == _answer(unknown, missing), "a stranger can tell that the id exists"
    else:
        claiming = call(stranger.key, real, tenant=owner.name)
        for secret in filter(None, (real, owner.name)):
            assert secret not in theirs.text + claiming.text, "a stranger is shown the owner's object"
    return theirs


class _Reply(NamedTuple):
    status_code: int
    headers: str
    text: str


class _NoSession(Exception):
    """Holds the reply to a key that could not sign in."""


class _Call:
    def __init__(self, world, case, request):
        self.world, self.case = world, case
        self.method, path = case.route.split()
        self._template = json.dumps({"url": case.path or re.sub(r"\{.*?\}", ID, path), **request})
        self.names_object = ID in self._template
        self._sessions = {}

    def _presented(self, key):
        if not self.case.console:
            return self.case.present(key)
        if key not in self._sessions:
            with Person(self.world.gateway.url) as person:
                page = person.post("sign-in", data={"key": key})
                cookies = {f"{cookie.name}={cookie.value}" for cookie in person.cookies.jar}
            self._sessions[key] = page, {"headers": {"cookie": "; ".join(cookies)}}
        page, presented = self._sessions[key]
        if page.is_error:
            raise _NoSession(_Reply(page.status_code, "", page.text))
        return presented | ({"data": {"csrf": csrf(page)}} if self.method == "POST" else {})

    def __call__(self, key, object_id, method=None, **claims):
        request = json.loads(self._template.replace(ID, object_id))
        try:
            presented = self._presented(key) if key else {}
        except _NoSession as refused:
            return refused.args[0]
        for name, values in {"params": claims, **presented}.items():
            request[name] = request.get(name, {}) | values
        with self.world.gateway.http.stream(method or self.method, **request) as response:
            endless = self.method == "GET" and "event-stream" in response.headers.get("content-type", "")
            headers = {name: value for name, value in response.headers.items() if name != "date"}
            return _Reply(response.status_code, str(headers), "" if endless else response.read().decode())


def _answer(response, object_id):
    return response.status_code, response.headers.replace(object_id, ID), response.text.replace(object_id, ID)
