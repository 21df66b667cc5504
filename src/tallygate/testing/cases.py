"""What a team says about each of its routes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

#: Stands for the id of the owner's object, anywhere in a case's request.
ID = "<id>"
#: The scope of a route that needs a key, and takes any.
ANY_KEY = "*"

#: Keyword arguments for an HTTP client.
Request = Mapping[str, Any]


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
    #: Makes an object of the tenant that it is given, and returns its id.
    make: Callable[[Any], object] | None = None
    #: Or a function of the owner that gives it once `make` has run. It may set `url`.
    request: Request | Callable[[Any], Request] = field(default_factory=dict)
    #: Default: the route's, with `ID` for each parameter.
    path: str | None = None
    #: Query parameters that name no object.
    plain: tuple[str, ...] = ()
    #: Other scopes that let a key in.
    also: tuple[str, ...] = ()
    #: What the owner gets, where that is not a success.
    status: int | None = None
    #: Text in the owner's answer, for a protocol whose failures have the status 200 too.
    shows: str = ""
    #: For a route that answers everybody alike: whether the owner's object survived a stranger's call.
    intact: Callable[[Any], object] | None = None

    @property
    def method(self) -> str:
        return self.route.partition(" ")[0]

    @property
    def tried(self) -> set[str]:
        """The query parameters that it accounts for."""
        fixed = {} if callable(self.request) else self.request
        return {*self.plain, *fixed.get("params", ())}

    def request_of(self, owner: object) -> Request:
        url = self.path or re.sub(r"\{.*?\}", ID, self.route.partition(" ")[2])
        return {"url": url, **(self.request(owner) if callable(self.request) else self.request)}


def filled(value: Any, object_id: str) -> Any:
    if isinstance(value, Mapping):
        return {filled(name, object_id): filled(item, object_id) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(filled(item, object_id) for item in value)
    if isinstance(value, bytes):
        return value.replace(ID.encode(), object_id.encode())
    return value.replace(ID, object_id) if isinstance(value, str) else value


def merged(request: Request, more: Request) -> Request:
    """Each value of `more` is a mapping, such as headers, that adds to the request's own."""
    return {**request, **{name: {**request.get(name, {}), **values} for name, values in more.items()}}
