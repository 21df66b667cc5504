"""Chooses the routes that a caller's request may take."""

from collections.abc import Callable
from contextlib import suppress

from tallygate.core import wildcards
from tallygate.core.callers import Caller
from tallygate.core.decisions import Decision
from tallygate.core.errors import Forbidden, NotFound, Refusal, did_you_mean, quoted
from tallygate.core.labels import DataClass
from tallygate.identity import Tenant
from tallygate.models.dialects import Dialect
from tallygate.models.mismatch import WrongApi
from tallygate.models.routes import Route, Routes
from tallygate.switches import Halted, Stopped


class Planner:
    """One caller's view of the routes."""

    def __init__(self, routes: Routes, caller: Caller, tenant: Tenant, stopped: Stopped) -> None:
        self.tenant = tenant
        self._routes = routes
        self._caller = caller
        self._stopped = stopped

    def visible(self) -> list[Route]:
        return [route for name in self._routes.names for route in self._in_regions(self._find(name))[:1]]

    def route(self, name: str) -> Route:
        """One of its deployments, for what they have in common."""
        return self.deployments(name)[0]

    def deployments(self, name: str, dialect: Dialect | None = None) -> list[Route]:
        """Never empty. A model that the caller may not use looks like one that does not exist."""
        found = self._find(name) if len(name) <= 256 else []
        if not found:
            hint = did_you_mean(name, (route.name for route in self.visible())) or "GET /v1/models lists them"
            raise NotFound(f"there is no model {quoted(name)}", code="model_not_found", hint=hint)
        found = self._running(found)
        fitting = [route for route in found if dialect is None or dialect.path in route.endpoint.paths]
        if not fitting:
            raise WrongApi(found[0], dialect, self.visible)
        if allowed := self._in_regions(fitting):
            return allowed
        raise Forbidden(
            f"the model {quoted(name)} is not served in a region that this team may use",
            code="region_not_allowed",
        )

    def permitted(
        self, named: list[Route], dialect: Dialect, decide: Callable[[Route], Decision]
    ) -> list[Route]:
        """Those of `named`, or of the route that the policy forces, and of its fallbacks.

        A fallback never gives a caller a model that it could not have named.
        """
        routes, forced = _cleared(named, decide)
        if not routes and forced:
            routes, _ = _cleared(self.deployments(forced, dialect), decide)
        if not routes:
            raise Forbidden("the policy forces one route after another", code="obligation_unmet")
        for name in routes[0].settings.fallbacks:
            with suppress(Refusal):
                routes += _cleared(self.deployments(name, dialect), decide)[0]
        return routes

    def _find(self, name: str) -> list[Route]:
        return (
            self._routes.deployments(name) if self.tenant.may_use(name) and self._caller.may_use(name) else []
        )

    def _running(self, routes: list[Route]) -> list[Route]:
        """A switch on one provider or model leaves a route its other deployments."""
        running: list[Route] = []
        for route in routes:
            try:
                check_route(self._stopped, route)
            except Halted:
                if route is routes[-1] and not running:
                    raise
            else:
                running.append(route)
        return running

    def _in_regions(self, routes: list[Route]) -> list[Route]:
        """A provider that names no region is in none of the tenant's."""
        regions = self.tenant.settings.regions
        if regions is None:
            return routes
        return [route for route in routes if route.region and wildcards.best_match(regions, route.region)]


def check_route(stopped: Stopped, route: Route) -> None:
    stopped.check_route(route.name, route.pattern, route.endpoint.name, route.model)


def _cleared(deployments: list[Route], decide: Callable[[Route], Decision]) -> tuple[list[Route], str | None]:
    """Those that the policy allows, and any route that it forces in their place. Raises if it denies all."""
    # Clearance is all that the policy sees of the difference between them.
    answers: dict[DataClass, Decision | Refusal] = {}
    kept, elsewhere = [], None
    for route in deployments:
        clearance = route.settings.clearance
        if clearance not in answers:
            try:
                answers[clearance] = decide(route)
            except Forbidden as denied:
                answers[clearance] = denied
        if not isinstance(answer := answers[clearance], Refusal):
            if (forced := _forced(answer)) in (None, route.name):
                kept.append(route)
            else:
                elsewhere = forced
    if isinstance(answer, Refusal) and not (kept or elsewhere):
        raise answer
    return kept, elsewhere


def _forced(decision: Decision) -> str | None:
    for obligation in decision.obligations:
        if obligation.kind == "force_route":
            return obligation.value
    return None
