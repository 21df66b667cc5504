"""Works out the most that a request can cost on a route, or refuses it if that cannot be known."""

from collections.abc import Iterator
from typing import NamedTuple

from tallygate.budget import Ask
from tallygate.core.errors import Refusal, quoted
from tallygate.models.prices import PriceList
from tallygate.models.request import SEARCH_TOKENS, Request
from tallygate.models.routes import Route

DEFAULT_CONTEXT_WINDOW = 1_000_000
#: Never dearer than the standard price, which stands in where its own is not known.
_DISCOUNTS = (("service_tier", "flex"),)


class Quote(NamedTuple):
    prices: PriceList
    #: The bound on one reading of the prompt.
    prompt_tokens: int
    ask: Ask


def quote(request: Request, route: Route) -> Quote:
    refuse_unguarded(request, route)
    prices = _prices(request, route)
    if request.outputs and prices.base.output is None:
        raise route.no_price("price.output")
    searches = request.searches or int(route.always_searches)
    if searches and prices.base.web_search is None:
        raise route.no_price("price.web_search")
    window = route.context_window or max(DEFAULT_CONTEXT_WINDOW, len(request.raw))
    prompt = window if request.open_ended else min(request.prompt_tokens, window)
    fixed, output_rate = prices.ceiling(prompt * request.readings + searches * SEARCH_TOKENS, searches)
    wanted = request.output_limit
    if wanted is None:
        wanted = max(route.output_limit, request.output_needed)
    ask = Ask(fixed, output_rate * request.outputs, wanted, route.output_limit, request.output_needed)
    return Quote(prices, prompt, ask)


def quotes(request: Request, routes: list[Route], wanted: str) -> Iterator[tuple[Route, Quote]]:
    """Those of `routes` that can take the request. No fallback gets what the route `wanted` refuses."""
    refusals: dict[str, Refusal] = {}
    taken = False
    for route in routes:
        if route.name != wanted and wanted in refusals and not taken:
            break
        try:
            priced = quote(request, route)
        except Refusal as refusal:
            refusals[route.name] = refusal
        else:
            taken = True
            yield route, priced
    if not taken:
        raise refusals.get(wanted) or refusals[routes[0].name]


def refuse_unguarded(request: Request, route: Route) -> None:
    for feature in request.unguarded:
        if feature not in route.settings.allow:
            raise _unsupported(feature, route)


def _prices(request: Request, route: Route) -> PriceList:
    variant = tuple(request.variant.items())
    if prices := route.prices(variant):
        return prices
    standard = route.prices()
    if standard is None:
        raise route.no_price()
    for setting in variant:
        if setting not in _DISCOUNTS and setting[0] not in route.settings.allow:
            raise _unsupported(setting[0], route)
    return standard


def _unsupported(feature: str, route: Route) -> Refusal:
    return Refusal(
        f"{quoted(feature)} is refused, because the gateway can neither meter nor guard it",
        code="unsupported_feature",
        hint=f"the operator can pass it on by adding it to models.{route.pattern}.allow",
    )
