"""What `config check` finds in routes that the schema lets through."""

import re
from collections.abc import Iterator
from decimal import Decimal

from tallygate.config import Deployment
from tallygate.core import wildcards
from tallygate.core.errors import did_you_mean, quoted
from tallygate.models import content
from tallygate.models.dialects import CHAT, EMBEDDINGS, MESSAGES, RESPONSES
from tallygate.models.routes import Route, Routes

_LOWEST_REAL_PRICE = Decimal("0.0002")
_FEATURES = frozenset(content.UNGUARDED).union(*(d.features for d in (CHAT, EMBEDDINGS, MESSAGES, RESPONSES)))
_TOOL = re.compile(r"tools\.[^*\s]+")
_WRITES = re.compile(r"gpt-|claude|gemini|deepseek|llama|qwen|mistral|gemma|chat", re.IGNORECASE)
_EMBEDS = re.compile(r"embed|rerank|gte|e5|bge", re.IGNORECASE)

#: The route's name, a message and a hint.
Problem = tuple[str, str, str | None]


def problems(deployment: Deployment) -> list[Problem]:
    return _unpriced(deployment) + list(_unknown_features(deployment))


def _unpriced(deployment: Deployment) -> list[Problem]:
    """Each route that has no price, or none that can be meant."""
    routes = Routes(deployment)
    found = []
    for pattern in deployment.models:
        names = [name for name in routes.names if wildcards.match(pattern, name) is not None]
        spreads = map(routes.deployments, [*names, pattern.replace("*", "any")])
        own = [spread for spread in spreads if spread and spread[0].pattern == pattern]
        for samples in zip(*own, strict=True):
            if problem := _wrong_price(samples):
                found.append((pattern, *problem))
    return list(dict.fromkeys(found))


def _wrong_price(samples: tuple[Route, ...]) -> tuple[str, str | None] | None:
    """`samples` are one deployment, under names that lead to it."""
    route, price = samples[0], samples[0].settings.price
    name = repr(route.pattern) + (f" at {route.endpoint.name!r}" if route.spread else "")
    if price is None:
        priced = any(sample.prices() for sample in samples)
        return None if priced else (f"the model {name} has no price", route.no_price().hint)
    if 0 < max(price.input, price.output or 0) < _LOWEST_REAL_PRICE:
        return f"the price of {name} looks like one per token", "give it per million tokens"
    if price.output is None and _writes(route):
        return f"the model {name} has no price.output", "add it; for embeddings it can be 0"
    return None


def _writes(route: Route) -> bool:
    """Only a call shows for sure that a route is not for embeddings."""
    if EMBEDDINGS.path not in route.endpoint.paths or route.settings.max_output_tokens:
        return True
    if "*" in route.pattern or _EMBEDS.search(f"{route.name} {route.public_model}"):
        return False
    return bool(_WRITES.search(route.public_model)) or route.known_to_write


def _unknown_features(deployment: Deployment) -> Iterator[Problem]:
    for pattern, settings in deployment.models.items():
        for name in settings.allow:
            if name not in _FEATURES and not _TOOL.fullmatch(name):
                hint = did_you_mean(name, _FEATURES) or "write each of a provider's own tools as tools.TYPE"
                yield pattern, f"{quoted(name)} in 'allow' is not a feature that is refused", hint
