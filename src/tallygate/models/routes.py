"""Finds where a model name leads, and at what price."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from tallygate.config import Deployment
from tallygate.config.models import Route as Settings
from tallygate.core import clock, wildcards
from tallygate.core.errors import Refusal, quoted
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

Variant = tuple[tuple[str, str], ...]


class Route:
    def __init__(
        self,
        name: str,
        pattern: str,
        deployment: Deployment,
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
        self.spread = len(deployment.models[pattern].deployments) > 1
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
    """The routes of one version of the config."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._endpoints = {name: endpoint(name, provider) for name, provider in deployment.providers.items()}
        #: In the config's order. Empty if there is no such model.
        self.deployments = lru_cache(maxsize=4096)(self._deployments)
        #: Built here, off the event loop, since it loads the bundled prices if any route will need them.
        self.names = sorted(set(self._listed()))

    def find(self, name: str) -> Route | None:
        return next(iter(self.deployments(name)), None)

    def _deployments(self, name: str) -> list[Route]:
        pattern = wildcards.best_match(self._deployment.models, name)
        if pattern is None or "*" in name or not _WILD_PART.fullmatch(wildcards.match(pattern, name) or ""):
            return []
        routes = [
            Route(name, pattern, self._deployment, settings, self._endpoints[settings.provider], weight)
            for weight, settings in self._deployment.models[pattern].spread()
        ]
        return routes if all(route.endpoint.can_name(route.model) for route in routes) else []

    def _listed(self) -> Iterator[str]:
        """Named routes, and for a wildcard with bundled prices the models that those cover."""
        for pattern, route in self._deployment.models.items():
            for _, settings in route.spread():
                at = self._endpoints[settings.provider]
                known = () if settings.price else bundled.model_names(at.settings.api, at.base_url)
                if "*" not in pattern:
                    yield pattern
                elif "*" in (upstream := settings.model or pattern):
                    parts = (wildcards.match(upstream, model) for model in known)
                    yield from (pattern.replace("*", part) for part in parts if part is not None)
