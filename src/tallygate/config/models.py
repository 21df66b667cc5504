"""Settings for the routes that lead to providers."""

import re
from typing import Self

from pydantic import Field, model_validator

from tallygate.config.fields import Amount, Count, Seconds, Section, mistake
from tallygate.config.manifests import Manifest
from tallygate.core.errors import quoted
from tallygate.core.labels import DataClass

MAX_DEPLOYMENTS = 256


def can_be_ignored(field: str) -> bool:
    """A top-level name that is safe in a header, and without which a request is still one."""
    return bool(re.fullmatch(r"\w+", field, re.ASCII)) and field not in ("model", "messages", "stream")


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
    """Input cached for an hour or more. Default: `cache_write`, or twice `input` if writes cost extra."""
    web_search: Amount | None = None
    """Per thousand searches by the provider. Default: the worth of 10 USD."""


class Tier(Price):
    """Prices for the whole call once its prompt is long."""

    above: Count
    """Applies when the prompt, cached parts included, has more tokens than this."""


class Backend(Section):
    """One of the deployments that a route spreads over. What it leaves out is as on the route."""

    provider: str | None = None
    """One of `providers`."""
    model: str | None = Field(default=None, min_length=1)
    """The provider's name for the model."""
    weight: float = Field(default=1, ge=0, le=10**9)
    """Its share of the calls, against the others' weights. With 0, it is used only when they fail."""
    base_model: str | None = Field(default=None, min_length=1)
    """The public model behind `model`."""
    max_output_tokens: Count | None = None
    """For requests that name no limit."""
    context_window: Count | None = None
    """The most input tokens that a call can be billed for."""
    price: Price | None = None
    """Its own price."""
    price_tiers: list[Tier] = Field(default_factory=list)
    """Long-context prices that go with its own `price`."""
    clearance: DataClass | None = None
    """The most closely held data that may be sent to it."""
    answers_as: list[str] = Field(default_factory=list)
    """The models that it may answer with."""


class Route(Section):
    """What a model name leads to. A name with one `*` is a wildcard."""

    provider: str = ""
    """One of `providers`. It can be left out if each of `deployments` names one."""
    model: str | None = Field(default=None, min_length=1)
    """The provider's name for it, where `*` is what the wildcard matched. Default: the name sent."""
    base_model: str | None = Field(default=None, min_length=1)
    """The public model behind a deployment's name or an ARN, for bundled prices and limits."""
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
    ignore_fields: list[str] = Field(default_factory=list)
    """Fields to leave out when a Chat Completions request is translated. A reply's header names them."""
    answers_as: list[str] = Field(default_factory=list)
    """The models that may answer, with one `*` each. Any other's reply is charged but withheld."""
    deployments: list[Backend] = Field(default_factory=list, max_length=MAX_DEPLOYMENTS)
    """Several places that serve it, to spread calls over."""
    cooldown: Seconds = 30
    """How long a failing deployment is passed over, unless its `Retry-After` says."""
    manifest: Manifest | None = None
    """Its version, risk, review date and expiry, for the registry."""

    def spread(self) -> list[tuple[float, Self]]:
        """Each deployment's weight, and the route as it would be with that one alone."""
        return [(backend.weight, self._with(backend)) for backend in self.deployments] or [(1, self)]

    def _with(self, backend: Backend) -> Self:
        own = {name: value for name, value in backend if value and name != "weight"}
        if backend.price:
            own["price_tiers"] = backend.price_tiers
        return self.model_copy(update={**own, "deployments": []})

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        places: list[tuple[tuple[str | int, ...], Route | Backend]] = [((), self)]
        places += ((("deployments", index), backend) for index, backend in enumerate(self.deployments))
        for at, place in places:
            if not (place.provider or self.provider) and (at or not self.deployments):
                raise mistake("'provider' is missing", *at, hint="add it")
            if place.price_tiers and not place.price:
                raise mistake("tiers need a 'price' to start from", *at, "price_tiers")
            if any(pattern.count("*") > 1 for pattern in place.answers_as):
                raise mistake("a pattern may have one '*'", *at, "answers_as")
        for index, field in enumerate(self.ignore_fields):
            if not can_be_ignored(field):
                hint = "name a top-level field other than model, messages and stream"
                raise mistake(f"{quoted(field)} cannot be ignored", "ignore_fields", index, hint=hint)
        if not any(weight for weight, _ in self.spread()):
            raise mistake("every weight is 0", "deployments", hint="give one of them a weight")
        return self
