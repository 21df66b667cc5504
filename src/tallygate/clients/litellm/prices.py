"""Gives each deployment a price, since a route without one could not be held to a budget."""

import re
from decimal import Decimal

from tallygate import models
from tallygate.clients.litellm.blocks import Block
from tallygate.clients.litellm.environment import with_stand_ins
from tallygate.clients.litellm.providers import SELF_HOSTED, Target
from tallygate.config import Deployment
from tallygate.config.loader import checked
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

_COSTS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "cache_write_long": "cache_creation_input_token_cost_above_1hr",
}
_TIER = re.compile(r"input_cost_per_token(_above_(\d{1,6})k_tokens)")
_FREE = {"price": {"input": 0, "output": 0}}


def plain(number: Decimal) -> int | float:
    """As YAML writes numbers."""
    return int(number) if number == int(number) else float(number)


def stated(params: Block, info: Block) -> Json:
    """The file's prices, which are for one token."""

    def price(suffix: str) -> Json:
        costs = (
            (name, [b.number(f"{cost}{suffix}") for b in (info, params)]) for name, cost in _COSTS.items()
        )
        return {name: plain(cost * 10**6) for name, both in costs for cost in both if cost is not None}

    if not any(block.has(_COSTS["input"]) for block in (params, info)):
        return {}
    base = price("")
    above = {int(found[2]): found[1] for name in (*params, *info) if (found := _TIER.fullmatch(name))}
    tiers = [{"above": size * 1000, **base, **price(suffix)} for size, suffix in sorted(above.items())]
    return {"price": base, "price_tiers": tiers}


def completed(name: str, target: Target, backend: Json) -> tuple[Json, str | None]:
    """`backend` as it passes `config check`, and a note on anything that had to be assumed."""
    provider = with_stand_ins(target.provider)

    def problem(settings: Json) -> str | None:
        file = {"providers": {target.kind: provider}, "models": {name: {"provider": target.kind, **settings}}}
        return next((message for _, message, _ in models.problems(checked(Deployment, file))), None)

    free = (backend | _FREE, "it has no known price, so its calls are free, as they were: set 'price'")
    choices: list[tuple[Json, str | None]] = [(backend, None)]
    if "price" not in backend:
        if target.kind in SELF_HOSTED:
            choices = [free]
        elif target.kind in ("openai", "openai_like", "custom_openai") and "base_url" in provider:
            choices += [] if "api.openai.com" in provider["base_url"] else [free]
        elif target.kind == "azure" and "base_model" not in backend:
            choices.append((backend | {"base_model": name}, f"it is priced as {name}: check 'base_model'"))
    for settings, note in choices:
        if problem(settings) is None:
            return settings, note
    hint = "give its model_info a base_model, or input_cost_per_token and output_cost_per_token"
    raise Refusal(problem(choices[0][0]) or "", hint=hint)
