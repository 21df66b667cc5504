"""What is known about public models: prices from genai-prices, which is loaded only if a route needs it."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from tallygate.config.models import Price
from tallygate.core import clock

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

DEFAULT_OUTPUT_LIMIT = 32_000
#: Models that reject a request for as much as the default. The first match counts.
_OUTPUT_LIMITS = [
    (re.compile(pattern), limit)
    for pattern, limit in (
        (r"gpt-4o-2024-05-13|gpt-4-turbo|gpt-4(-\d|$)|gpt-3\.5|claude-3-(haiku|sonnet|opus)", 4096),
        (r"gpt-4o|chatgpt-4o|gpt-4\.5|gpt-[\d.]+-chat|gpt-chat", 16_384),
        (r"claude-3-5|deepseek-chat|qwen|gemini-(1\.5|2\.0)", 8192),
    )
]
#: These search the web on every call, asked or not, and their usage reports do not say so.
ALWAYS_SEARCH = re.compile(r"gpt-[\w.-]+-search-(preview|api)", re.IGNORECASE)
#: Each cloud's name in genai-prices, and what is in the ids of those of its models that the API reaches.
_CLOUDS = {
    "azure": ("azure", ""),
    "bedrock": ("aws", "claude"),
    "vertex": ("google", "claude"),
    "gemini": ("google", "gemini"),
}
_FIELDS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_long": "cache_write_1h_mtok",
    "web_search": "web_searches_kcount",
}
#: A model may run these up unasked, and the usage that it reports does not set them apart.
_NOT_COUNTED = ("requests_kcount", "output_image_mtok", "output_video_mtok")


def output_limit(model: str) -> int:
    name = model.lower().rpartition("/")[2].rpartition("anthropic.")[2]
    return next((limit for pattern, limit in _OUTPUT_LIMITS if pattern.match(name)), DEFAULT_OUTPUT_LIMIT)


def _vendor(api: str, base_url: str) -> tuple["Provider", list["Provider"]]:
    """An address that is no known vendor's is taken for a proxy of the API's own."""
    from genai_prices.data_snapshot import get_snapshot

    providers = get_snapshot().providers
    if api in _CLOUDS:
        return next(provider for provider in providers if provider.id == _CLOUDS[api][0]), providers
    known = next((provider for provider in providers if re.match(provider.api_pattern, base_url)), None)
    return known or next(provider for provider in providers if provider.id == api), providers


def model_names(api: str, base_url: str) -> Iterable[str]:
    family = _CLOUDS[api][1] if api in _CLOUDS else ""
    models = _vendor(api, base_url)[0].models
    return (m.id.removeprefix("regional.") for m in models if family in m.id and not m.deprecated)


def find(api: str, base_url: str, model: str) -> "ModelInfo | None":
    vendor, providers = _vendor(api, base_url)
    return vendor.find_model(model.lower().removeprefix("models/"), all_providers=providers)


def bills_output(model: "ModelInfo") -> bool:
    return any(price.output for price in prices(model, {}, Decimal(1)).values())


def prices(model: "ModelInfo", variant: dict[str, str], usd_rate: Decimal) -> dict[int, Price]:
    """Today's prices, by the prompt length above which each applies. Empty if some cost is uncounted."""
    priced = {setting for known in model.price_variants or () for setting in known.when.items()}
    listed = vars(model.get_prices(clock.to_datetime(clock.now()), variant))
    if (
        not priced.issuperset(variant.items())
        or listed.get("input_mtok") is None
        or any(map(listed.get, _NOT_COUNTED))
    ):
        return {}
    amounts = {ours: listed[theirs] for ours, theirs in _FIELDS.items() if listed.get(theirs) is not None}
    starts = {0, *(tier.start for amount in amounts.values() for tier in getattr(amount, "tiers", ()))}
    return {
        start: Price(**{name: _at(amount, start) * usd_rate for name, amount in amounts.items()})
        for start in starts
    }


def _at(amount: Any, start: int) -> Decimal:
    if isinstance(amount, Decimal):
        return amount
    return Decimal([amount.base, *(tier.price for tier in amount.tiers if tier.start <= start)][-1])
