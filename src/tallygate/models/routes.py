"""Finds where a model name leads, and at what price."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from tallygate.config import Deployment
from tallygate.config.models import Route as Settings
from tallygate.config.providers import Provider
from tallygate.core import clock, wildcards
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.models import bundled
from tallygate.models.health import Health
from tallygate.models.prices import PriceList, Rates
from tallygate.upstreams.providers import Endpoint, endpoint

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

#: Some bundled prices follow the time of day.
_PRICES_LAST = 15 * clock.MINUTE
#: What a wildcard may stand for. It reaches the provider and the record.
_WILD_PART = re.compile(r"[A-Za-z0-9_.:/@+\[\]-]{0,200}")
_NAMES_KEPT = 4096
_VIEWS_KEPT = 64

Variant = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Canary:
    #: Of the version in the registry.
    number: int
    includes: Callable[[Caller], bool]
    #: Takes `failed`. Too many failures end the canary.
    count_use: Callable[..., Awaitable[None]]


@dataclass(frozen=True, eq=False)
class Served:
    """One version of a route, which need not be the one in the config file."""

    route: Settings
    providers: Mapping[str, Provider]
    canary: Canary | None = None


class Route:
    def __init__(
        self,
        name: str,
        pattern: str,
        deployment: Deployment,
        served: Served,
        settings: Settings,
        endpoint: Endpoint,
        weight: float,
    ) -> None:
        #: The name that the client sent, and the entry of the config that it matched.
        self.name = name
        self.pattern = pattern
        #: As they are for this one deployment.
        self.settings = settings
        self.endpoint = endpoint
        self.weight = weight
        #: The name has other deployments too.
        self.spread = len(served.route.deployments) > 1
        self.canary = served.canary
        self.held_on_drift = deployment.registry.on_drift == "hold"
        self.health = Health(settings.cooldown)
        #: (API, model) for each answer that this worker has compared with what may answer.
        self.seen: set[tuple[str, str]] = set()
        matched = wildcards.match(pattern, name) or ""
        self.model = (settings.model or name).replace("*", matched)
        self.public_model = (settings.base_model or self.model).replace("*", matched)
        self.region = endpoint.region(self.model)
        #: The same in every worker, until the deployment is pointed elsewhere.
        self.place = f"{endpoint.name} {endpoint.base_url} {self.model}"
        self.output_limit = settings.max_output_tokens or bundled.output_limit(self.public_model)
        self.always_searches = bool(bundled.ALWAYS_SEARCH.search(self.public_model))
        self._usd_rate = Decimal(1) if deployment.currency == "USD" else deployment.usd_rate
        self._prices = lru_cache(maxsize=8)(self._price_list)

    @cached_property
    def context_window(self) -> int | None:
        known = None if self.settings.price else self._bundled
        return self.settings.context_window or (known.context_window if known else None)

    @property
    def known_to_write(self) -> bool:
        return self._bundled is not None and bundled.bills_output(self._bundled)

    def approves(self, answer: str) -> bool:
        return wildcards.best_match(self.settings.answers_as, answer) is not None

    def prices(self, variant: Variant = ()) -> PriceList | None:
        """`variant` holds the request's settings that change the price. None if that price is not known."""
        return self._prices(variant, clock.now() // _PRICES_LAST)

    def no_price(self, what: str = "price") -> Refusal:
        hint = f"set models.{self.pattern}.{what}"
        if self._usd_rate is None and (what == "price.web_search" or not self.settings.price):
            hint += ", or usd_rate to convert the bundled prices"
        elif what == "price" and self.endpoint.settings.api in ("azure", "bedrock"):
            hint += ", or base_model to the public model behind it"
        return Refusal(f"the model {quoted(self.name)} has no {what}", code="model_not_priced", hint=hint)

    @cached_property
    def _bundled(self) -> "ModelInfo | None":
        return bundled.find(self.endpoint.settings.api, self.endpoint.base_url, self.public_model)

    def _price_list(self, variant: Variant, _period: int) -> PriceList | None:
        settings = self.settings
        if settings.price:
            tiers = (
                {} if variant else {0: settings.price} | {tier.above: tier for tier in settings.price_tiers}
            )
        elif self._usd_rate and self._bundled:
            tiers = bundled.prices(self._bundled, dict(variant), self._usd_rate)
        else:
            return None
        api = self.endpoint.settings.speaks
        rates = [
            Rates.of(price, above=above, api=api, usd_rate=self._usd_rate) for above, price in tiers.items()
        ]
        return PriceList(rates) if rates else None


class Routes:
    """The routes that are in force, as callers outside every canary get them."""

    def __init__(
        self,
        deployment: Deployment,
        in_force: Mapping[str, Served | None] | None = None,
        canaries: Mapping[str, Served] | None = None,
    ) -> None:
        """In `in_force`, None is out of use, and what is left out is not approved yet. Default: the file."""
        if in_force is None:
            in_force = {name: Served(one, deployment.providers) for name, one in deployment.models.items()}
        self._deployment = deployment
        self._endpoints: dict[str, list[Endpoint]] = {}
        #: Shared with the canaries' views, so that a deployment has one record of its health.
        self._spread = lru_cache(maxsize=_NAMES_KEPT)(self._routes)
        self._views = lru_cache(maxsize=_VIEWS_KEPT)(self._view)
        self.canaries = {name: one for name, one in (canaries or {}).items() if name in deployment.models}
        in_force = {name: in_force[name] for name in deployment.models if name in in_force}
        #: Built here, off the event loop, since it loads the bundled prices if any route will need them.
        self._listed = {
            served: {*self._names(pattern, served)}
            for pattern, served in (*in_force.items(), *self.canaries.items())
            if served
        }
        self._serve(in_force)

    def for_caller(self, caller: Caller) -> "Routes":
        """With the canaries that this caller is in."""
        chosen = tuple(
            name for name, one in self.canaries.items() if one.canary and one.canary.includes(caller)
        )
        return self._views(chosen) if chosen else self

    def find(self, name: str) -> Route | None:
        return next(iter(self.deployments(name)), None)

    def _view(self, chosen: tuple[str, ...]) -> "Routes":
        view = copy(self)
        view._serve({**self._in_force, **{name: self.canaries[name] for name in chosen}})
        return view

    def _serve(self, in_force: Mapping[str, Served | None]) -> None:
        self._in_force = in_force
        #: In the config's order. Empty if there is no such model. Raises if it is out of use.
        self.deployments = lru_cache(maxsize=_NAMES_KEPT)(self._deployments)
        names = {name for served in in_force.values() if served for name in self._listed[served]}
        self.names = sorted(
            name for name in names if in_force.get(wildcards.best_match(in_force, name) or "")
        )

    def _deployments(self, name: str) -> list[Route]:
        # A new route takes no name from a wildcard until it is approved.
        pattern = wildcards.best_match(self._in_force, name) or wildcards.best_match(
            self._deployment.models, name
        )
        if pattern is None or "*" in name or not _WILD_PART.fullmatch(wildcards.match(pattern, name) or ""):
            return []
        if served := self._in_force.get(pattern):
            return self._spread(name, pattern, served)
        raise Forbidden(
            f"the model {quoted(name)} is not approved for use",
            code="model_withheld",
            hint="the operator can see why in the registry",
        )

    def _routes(self, name: str, pattern: str, served: Served) -> list[Route]:
        routes = [
            Route(name, pattern, self._deployment, served, settings, self._endpoint(served, settings), weight)
            for weight, settings in served.route.spread()
        ]
        return routes if all(route.endpoint.can_name(route.model) for route in routes) else []

    def _endpoint(self, served: Served, settings: Settings) -> Endpoint:
        """Routes share one, and with it a cloud's token. Two versions may mean two places by one name."""
        provider = served.providers[settings.provider]
        known = self._endpoints.setdefault(settings.provider, [])
        if (found := next((one for one in known if one.settings == provider), None)) is None:
            known.append(found := endpoint(settings.provider, provider))
        return found

    def _names(self, pattern: str, served: Served) -> Iterator[str]:
        """A named route, or for a wildcard with bundled prices the models that those cover."""
        for _, settings in served.route.spread():
            at = self._endpoint(served, settings)
            known = () if settings.price else bundled.model_names(at.settings.api, at.base_url)
            if "*" not in pattern:
                yield pattern
            elif "*" in (upstream := settings.model or pattern):
                parts = (wildcards.match(upstream, model) for model in known)
                yield from (pattern.replace("*", part) for part in parts if part is not None)
