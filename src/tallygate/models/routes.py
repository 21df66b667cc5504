"""Finds where a model name leads, and at what price."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from tallygate.config import Deployment
from tallygate.core import clock, wildcards
from tallygate.core.errors import Refusal, quoted
from tallygate.models import bundled
from tallygate.models.prices import PriceList, Rates
from tallygate.upstreams.providers import Endpoint

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

#: Some bundled prices follow the time of day.
_PRICES_LAST = 15 * clock.MINUTE
#: What a wildcard may stand for. It reaches the provider and the record.
_WILD_PART = re.compile(r"[A-Za-z0-9_.:/@+\[\]-]{0,200}")

_LOWEST_REAL_PRICE = Decimal("0.0002")

Variant = tuple[tuple[str, str], ...]


class Route:
    def __init__(self, name: str, pattern: str, deployment: Deployment, endpoint: Endpoint) -> None:
        #: The name that the client sent, and the entry of the config that it matched.
        self.name = name
        self.pattern = pattern
        self.settings = settings = deployment.models[pattern]
        self.endpoint = endpoint
        self.model = (settings.model or name).replace("*", wildcards.match(pattern, name) or "")
        self.output_limit = settings.max_output_tokens or bundled.output_limit(self.model)
        self._usd_rate = Decimal(1) if deployment.currency == "USD" else deployment.usd_rate
        self._prices = lru_cache(maxsize=8)(self._price_list)

    @cached_property
    def context_window(self) -> int | None:
        known = None if self.settings.price else self._bundled
        return self.settings.context_window or (known.context_window if known else None)

    def prices(self, variant: Variant = ()) -> PriceList | None:
        """`variant` holds the request's settings that change the price. None if that price is not known."""
        return self._prices(variant, clock.now() // _PRICES_LAST)

    def no_price(self, what: str = "price") -> Refusal:
        hint = f"set models.{self.pattern}.{what}"
        if self._usd_rate is None and (what == "price.web_search" or not self.settings.price):
            hint += ", or usd_rate to convert the bundled prices"
        return Refusal(f"the model {quoted(self.name)} has no {what}", code="model_not_priced", hint=hint)

    @cached_property
    def _bundled(self) -> "ModelInfo | None":
        return bundled.find(self.endpoint.settings.api, self.endpoint.base_url, self.model)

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
        api = self.endpoint.settings.api
        rates = [
            Rates.of(price, above=above, api=api, usd_rate=self._usd_rate) for above, price in tiers.items()
        ]
        return PriceList(rates) if rates else None


class Routes:
    """The routes of one version of the config."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._endpoints = {name: Endpoint(name, provider) for name, provider in deployment.providers.items()}
        self.find = lru_cache(maxsize=4096)(self._find)
        #: Built here, off the event loop, since it loads the bundled prices if any route will need them.
        self.names = sorted(set(self._listed()))

    def _find(self, name: str) -> Route | None:
        pattern = wildcards.best_match(self._deployment.models, name)
        if pattern is None or "*" in name or not _WILD_PART.fullmatch(wildcards.match(pattern, name) or ""):
            return None
        return Route(
            name, pattern, self._deployment, self._endpoints[self._deployment.models[pattern].provider]
        )

    def _listed(self) -> Iterator[str]:
        """Named routes, and for a wildcard with bundled prices the models that those cover."""
        for pattern, settings in self._deployment.models.items():
            endpoint = self._endpoints[settings.provider]
            known = () if settings.price else bundled.model_names(endpoint.settings.api, endpoint.base_url)
            if "*" not in pattern:
                yield pattern
            elif "*" in (upstream := settings.model or pattern):
                parts = (wildcards.match(upstream, model) for model in known)
                yield from (pattern.replace("*", part) for part in parts if part is not None)


def unpriced(deployment: Deployment) -> list[tuple[str, str, str | None]]:
    """(name, message, hint) for each route that has no price, or none that can be meant."""
    routes = Routes(deployment)
    found = []
    for pattern, settings in deployment.models.items():
        names = [name for name in routes.names if wildcards.match(pattern, name) is not None]
        candidates = [route for name in names if (route := routes.find(name)) and route.pattern == pattern]
        sample = next(iter(candidates), None) or routes.find(pattern.replace("*", "any"))
        if sample and not settings.price and not any(route.prices() for route in (sample, *candidates)):
            found.append((pattern, f"the model {pattern!r} has no price", sample.no_price().hint))
        elif (
            settings.price and 0 < max(settings.price.input, settings.price.output or 0) < _LOWEST_REAL_PRICE
        ):
            found.append(
                (pattern, f"the price of {pattern!r} looks like one per token", "give it per million tokens")
            )
    return found
