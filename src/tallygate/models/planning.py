"""Chooses the routes that a caller's request may take."""

from collections.abc import Callable
from contextlib import suppress

from tallygate.core.callers import Caller
from tallygate.core.decisions import Decision
from tallygate.core.errors import Forbidden, NotFound, Refusal, did_you_mean, quoted
from tallygate.identity import Tenant
from tallygate.models.dialects import Dialect
from tallygate.models.routes import Route, Routes
from tallygate.switches import Kind
from tallygate.switches.board import Stopped

_PATHS = {"openai": "/v1/chat/completions, /v1/responses or /v1/embeddings", "anthropic": "/v1/messages"}


class Planner:
    """One caller's view of the routes."""

    def __init__(self, routes: Routes, caller: Caller, tenant: Tenant, stopped: Stopped) -> None:
        self.tenant = tenant
        self._routes = routes
        self._caller = caller
        self._stopped = stopped

    def visible(self) -> list[Route]:
        return [route for name in self._routes.names if (route := self.find(name))]

    def find(self, name: str) -> Route | None:
        return self._routes.find(name) if self.tenant.may_use(name) and self._caller.may_use(name) else None

    def route(self, name: str, dialect: Dialect | None = None) -> Route:
        """A model that the caller may not use looks like one that does not exist."""
        route = self.find(name) if len(name) <= 256 else None
        if route is None:
            hint = did_you_mean(name, (route.name for route in self.visible())) or "GET /v1/models lists them"
            raise NotFound(f"there is no model {quoted(name)}", code="model_not_found", hint=hint)
        self._stopped.check(Kind.ROUTE, route.name)
        self._stopped.check(Kind.ROUTE, route.pattern)
        api = route.endpoint.settings.api
        if dialect and dialect.api != api:
            raise Refusal(
                f"the model {quoted(name)} speaks another API", code="wrong_api", hint=f"use {_PATHS[api]}"
            )
        return route

    def permitted(self, first: Route, dialect: Dialect, decide: Callable[[Route], Decision]) -> list[Route]:
        """`first`, or the route that the policy forces, and its fallbacks.

        A fallback never gives a caller a model that it could not have named.
        """
        if forced := _forced(decide(first)):
            first = self.route(forced, dialect)
            if _forced(decide(first)) not in (None, forced):
                raise Forbidden("the policy forces one route after another", code="obligation_unmet")
        routes = [first]
        for name in first.settings.fallbacks:
            with suppress(Refusal):
                route = self.route(name, dialect)
                if _forced(decide(route)) in (None, name):
                    routes.append(route)
        return routes


def _forced(decision: Decision) -> str | None:
    for obligation in decision.obligations:
        if obligation.kind == "force_route":
            return obligation.value
    return None
