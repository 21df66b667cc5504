"""Finds what no case covers."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

from tallygate.testing.cases import Case

#: By `METHOD PATH`: the route's query parameters.
Routes = Mapping[str, set[str]]

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


def routes_in(openapi: Mapping[str, Any]) -> Routes:
    routes = {}
    for path, item in openapi.get("paths", {}).items():
        item = _resolved(openapi, item)
        for method in (method for method in _METHODS if method in item):
            written = [*item.get("parameters", ()), *item[method].get("parameters", ())]
            parameters = (_resolved(openapi, parameter) for parameter in written)
            routes[f"{method.upper()} {path}"] = {one["name"] for one in parameters if one["in"] == "query"}
    return routes


def gaps(
    routes: Routes, cases: Sequence[Case], exempt: Mapping[str, str], paging: Collection[str] = ()
) -> list[str]:
    """`exempt` gives the reason for each route that has no case."""
    found = {f"no route for {name}" for name in (*exempt, *(c.route for c in cases)) if name not in routes}
    found |= {f"no reason is given for exempting {route}" for route, why in exempt.items() if not why.strip()}
    for route, parameters in routes.items():
        own = [case for case in cases if case.route == route]
        if route not in exempt:
            found.update(_gaps_of(route, parameters.difference(paging), own))
        elif own:
            found.add(f"{route} has a case, and is exempt too")
    return sorted(found) if routes else ["the application has no routes"]


def _gaps_of(route: str, parameters: set[str], cases: Sequence[Case]) -> Iterator[str]:
    if not cases:
        yield f"no case for {route}"
    elif "{" in route and not any(case.make for case in cases):
        yield f"no object is made for {route}"
    else:
        yield from (
            f"no case for ?{name} of {route}" for name in parameters.difference(*(c.tried for c in cases))
        )


def _resolved(openapi: Mapping[str, Any], node: Any) -> Any:
    if "$ref" not in node:
        return node
    file, _, pointer = node["$ref"].partition("#/")
    if file:
        raise ValueError(f"{node['$ref']} is in another file: bundle the OpenAPI document into one")
    return reduce(
        getitem, (part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")), openapi
    )
