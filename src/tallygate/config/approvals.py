"""Settings for approvals."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tallygate.config.fields import Section, Url, mistake
from tallygate.config.webhooks import is_signing_key

_WEEK = 7 * 86_400

Asked = Literal["confirmation", "review"]
_BOTH: tuple[Asked, ...] = ("confirmation", "review")


class ApprovalWebhook(Section):
    """An address that is told of requests for approval."""

    webhook: Url = Field(repr=False)
    """The address."""
    format: Literal["standard", "slack", "feishu"] = "standard"
    """`standard` is Standard Webhooks. The others are for a chat's incoming webhook."""
    secret: str | None = Field(default=None, repr=False)
    """For `standard`, `whsec_` and 24 or more random bytes in base64. For `feishu`, the bot's, if any."""
    kinds: tuple[Asked, ...] = _BOTH
    """The requests that it is told of."""

    @model_validator(mode="after")
    def _secret_fits_the_format(self) -> Self:
        if self.format == "standard" and not is_signing_key(self.secret or ""):
            hint = "make one: echo whsec_$(openssl rand -base64 32)"
            raise mistake("this format needs a signing key", "secret", hint=hint)
        if self.format == "slack" and self.secret:
            raise mistake("Slack checks no signature", "secret", hint="leave it out")
        return self


class Approvals(Section):
    """How people are asked."""

    expiry_seconds: float = Field(default=3600, gt=0, le=_WEEK)
    """A request that has not been approved and used by then is denied."""
    rejection_seconds: float = Field(default=3600, ge=0, le=_WEEK)
    """For how long a rejected call is denied without asking again."""
    max_pending: int = Field(default=25, ge=1, le=1000)
    """Requests that may wait at once for one run, or with no run for one credential and user."""
    hold_seconds: float = Field(default=45, ge=0, le=3600)
    """How long a model's reply is held for an answer, before the agent gets the link instead."""
    reviewers: list[str] | None = None
    """If set, an approve key of a user who is not listed sees only that user's own confirmations."""
    confirm_in_client: bool = False
    """Take a user's confirmation from a form in their MCP client. An agent with a shell could forge it."""
    webhooks: list[ApprovalWebhook] = Field(default_factory=list, max_length=10, exclude=True)
    """Who is told. They are stored encrypted, and never shown."""
