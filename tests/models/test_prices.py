from decimal import Decimal

import genai_prices
import pytest

from tallygate.budget import Tokens
from tallygate.config import Deployment
from tallygate.core.money import NANO
from tallygate.models import Routes, problems


def deployment(api="openai", route=None, **settings):
    models = {"*": {"provider": "main", **(route or {})}}
    return Deployment(providers={"main": {"api": api, "api_key": "fake"}}, models=models, **settings)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
@pytest.mark.parametrize("fresh", [1000, 900_000])
def test_bundled_prices_agree_with_their_source(api, fresh):
    routes = Routes(deployment(api))
    priced = [(name, prices) for name in routes.names if (prices := routes.find(name).prices())]
    assert len(priced) > 20
    usage = genai_prices.Usage(input_tokens=fresh + 300, cache_read_tokens=300, output_tokens=70)
    for name, prices in priced:
        ours = Decimal(prices.cost(Tokens(input=fresh, cache_read=300, output=70))) / NANO
        theirs = genai_prices.calc_price(usage, name, provider_id=api).total_price
        assert 0 <= ours - theirs < Decimal(1) / NANO, name


def test_another_currency_needs_a_rate_or_its_own_prices():
    [(_, _, hint)] = problems(deployment(currency="CNY"))
    assert "usd_rate" in hint
    assert problems(deployment(currency="CNY", route={"price": {"input": 2, "output": 8}})) == []
    prices = Routes(deployment(currency="CNY", usd_rate="7.2")).find("gpt-5-mini").prices()
    assert prices.cost(Tokens(output=10**6)) == Decimal("14.4") * NANO


def test_a_hold_is_at_the_dearest_rate_that_the_prompt_can_reach():
    route = {"price": {"input": 1, "output": 2}, "price_tiers": [{"above": 100, "input": 3, "output": 9}]}
    prices = Routes(deployment("anthropic", route)).find("any").prices()
    assert prices.ceiling(100, 0) == (100 * 2 * 1000, 2 * NANO)
    assert prices.ceiling(101, 0) == (101 * 6 * 1000, 9 * NANO)


def test_a_price_per_token_is_flagged():
    [(_, message, _)] = problems(deployment(route={"price": {"input": "0.00000025", "output": "0.000002"}}))
    assert "per token" in message


def test_a_model_that_makes_images_is_not_priced_as_if_they_were_text():
    routes = Routes(deployment("gemini"))
    assert routes.find("gemini-2.5-flash").prices() and not routes.find("gemini-2.5-flash-image").prices()
