"""Settings for providers and the routes that lead to them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tallygate.config.fields import Amount, Count, HeaderValue, Name, Seconds, Section, Url, mistake
from tallygate.core.labels import DataClass


class Provider(Section):
    """A server that runs models, and the credential for it."""

    api: Literal["openai", "anthropic"]
    """The API that it speaks. `openai` also covers compatible servers."""
    base_url: Url | None = None
    """The address that the API's own SDK would be given. Default: the vendor's."""
    api_key: HeaderValue = Field(default="", repr=False)
    """Leave it out for a server that needs none."""
    headers: dict[Name, HeaderValue] = Field(default_factory=dict, repr=False)
    """Sent with every request."""
    output_limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The Chat Completions field that this server obeys. Default: judged from the address and the model."""

    @model_validator(mode="after")
    def _no_common_slip(self) -> Self:
        if self.api_key.startswith("$"):
            raise mistake("a variable needs braces", "api_key", hint='write it like "${NAME}"')
        if (self.base_url or "").rstrip("/").endswith(("/chat/completions", "/responses", "/messages")):
            raise mistake(
                "this is the address of one endpoint", "base_url", hint="leave out what follows /v1"
            )
        return self


class Price(Section):
    """Prices in the deployment's currency, per million tokens."""

    input: Amount
    """Input that is not cached."""
    output: Amount | None = None
    """Output, reasoning included. Only a route for embeddings can leave it out."""
    cache_read: Amount | None = None
    """Input read from the provider's cache. Default: `input`."""
    cache_write: Amount | None = None
    """Input written to the cache. Default: `input`, times 1.25 on the Messages API."""
    cache_write_long: Amount | None = None
    """Input cached for an hour or more. Default: `cache_write`, or twice `input` on Messages."""
    web_search: Amount | None = None
    """Per thousand searches by the provider. Default: the worth of 10 USD."""


class Tier(Price):
    """Prices for the whole call once its prompt is long."""

    above: Count
    """Applies when the prompt, cached parts included, has more tokens than this."""


class Route(Section):
    """What a model name leads to. A name with one `*` is a wildcard."""

    provider: str
    """One of `providers`."""
    model: str | None = Field(default=None, min_length=1)
    """The provider's name for it, where `*` is what the wildcard matched. Default: the name sent."""
    max_output_tokens: Count | None = None
    """For requests that name no limit. Default: 32000, or the model's own if lower."""
    context_window: Count | None = None
    """The most input tokens that a call can be billed for. Default: bundled, else 1,000,000."""
    price: Price | None = None
    """Default: the bundled price of the model."""
    price_tiers: list[Tier] = Field(default_factory=list)
    """Long-context prices that go with `price`."""
    timeout: Seconds = 600
    """The longest silence from the provider, in seconds."""
    fallbacks: list[str] = Field(default_factory=list)
    """Model names to try, in order, when this one fails before its first byte."""
    clearance: DataClass = DataClass.CONFIDENTIAL
    """The most closely held data that may be sent to it."""
    closes_writes: bool = False
    """For a weaker model: a run that falls back to it can only read from then on."""
    allow: list[str] = Field(default_factory=list)
    """Features to pass on although the gateway can neither meter nor guard them."""
