"""What tokens cost. Rates are nano-units for a million tokens, so that every sum is exact."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from tallygate.budget import Tokens
from tallygate.config.models import Price
from tallygate.core.money import MAX_AMOUNT, NANO, to_nano

#: What OpenAI and Anthropic both ask for a thousand searches.
USUAL_SEARCH_PRICE_USD = Decimal(10)


class Rates(NamedTuple):
    #: These rates apply to the whole call once its prompt has more tokens than this.
    above: int
    input: int
    cache_read: int
    cache_write: int
    cache_write_long: int
    #: None where the route has no such price, and so cannot be used for it.
    output: int | None
    web_search: int | None

    @classmethod
    def of(cls, price: Price, *, above: int, api: str, usd_rate: Decimal | None) -> "Rates":
        """What `price` leaves out is filled in so that it is never too low for that API's vendor."""
        cache_write = _or(price.cache_write, price.input * (Decimal("1.25") if api == "anthropic" else 1))
        write_long = 2 if api == "anthropic" or cache_write > price.input else 1
        search = (
            price.web_search
            if price.web_search is not None
            else usd_rate and usd_rate * USUAL_SEARCH_PRICE_USD
        )
        return cls(
            above,
            to_nano(price.input),
            to_nano(_or(price.cache_read, price.input)),
            to_nano(cache_write),
            to_nano(_or(price.cache_write_long, max(cache_write, price.input * write_long))),
            None if price.output is None else to_nano(price.output),
            None if search is None else to_nano(search * 1000),
        )


class PriceList:
    def __init__(self, tiers: Sequence[Rates]) -> None:
        self.base, *longer = sorted(tiers, key=lambda rates: rates.above)
        self._longer = longer

    def cost(self, tokens: Tokens) -> int:
        rates = self.base
        for tier in self._longer:
            if tokens.prompt > tier.above:
                rates = tier
        total = (
            tokens.input * rates.input
            + tokens.cache_read * rates.cache_read
            + tokens.cache_write * rates.cache_write
            + tokens.cache_write_long * rates.cache_write_long
            + tokens.output * (rates.output or self.base.output or 0)
            + tokens.web_searches * (self.base.web_search or 0)
        )
        return min(-(-total // 10**6), MAX_AMOUNT * NANO)

    def ceiling(self, prompt: int, searches: int) -> tuple[int, int]:
        """The most that the input and the searches can cost, and the dearest output rate that can apply."""
        dearest_input = output = 0
        for rates in (self.base, *self._longer):
            if prompt > rates.above:
                dearest_input = max(dearest_input, *rates[1:5])
                output = max(output, rates.output or 0)
        return -(-(prompt * dearest_input + searches * (self.base.web_search or 0)) // 10**6), output


def _or(amount: Decimal | None, default: Decimal) -> Decimal:
    return default if amount is None else amount
