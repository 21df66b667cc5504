"""Settings for a tenant's identity provider."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from tallygate.config.fields import Section, Url, mistake
from tallygate.core.callers import AGENT_SCOPES, Scope


def _secure(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise mistake("signing keys cannot be trusted over plain HTTP", hint="start it with https://")
    return url


SecureUrl = Annotated[Url, AfterValidator(_secure)]
Text = Annotated[str, Field(min_length=1)]
Claims = dict[str, str | bool]
Algorithm = Literal["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]


class ConsoleClient(Section):
    """The console's OAuth client. Its redirect URI is the gateway's `/console/oidc/callback/TENANT`."""

    client_id: Text
    """It must be one of the staff's `clients`."""
    client_secret: str | None = Field(default=None, exclude=True, repr=False)
    """A public client has none. It is stored encrypted, and never shown."""
    scopes: list[Text] = Field(default_factory=lambda: ["openid"])
    """The scopes to ask for."""
    resource: str | None = None
    """The RFC 8707 resource to ask for. Default: the staff's `audience`. An empty value sends none."""


class Staff(Section):
    """People who sign in to approve, audit or administer. Their tokens can call no model or tool."""

    audience: Text
    """The audience of their tokens. No agent or MCP client may be given it."""
    clients: list[Text] = Field(min_length=1)
    """The OAuth clients that they sign in with."""
    roles: dict[Literal["approve", "audit", "admin"], Annotated[Claims, Field(min_length=1)]]
    """For each scope, the claims that give it, such as `approve: {groups: reviewers}`."""
    console: ConsoleClient | None = None
    """Lets them sign in to the console at the provider."""

    @model_validator(mode="after")
    def _console_is_a_client(self) -> Self:
        if self.console and self.console.client_id not in self.clients:
            raise mistake("the console's client must be one of 'clients'", "console", "client_id")
        return self


class Oidc(Section):
    """An OpenID Connect provider whose tokens the gateway accepts."""

    issuer: SecureUrl
    """Exactly as it stands in a token's `iss`."""
    audience: Text | None = None
    """What a token's `aud` must hold. Default: the gateway's `/mcp` URL, or that of one server."""
    require: Claims = Field(default_factory=dict)
    """Claims that make someone a member of this tenant. A list matches if it holds the value."""
    scopes: list[Scope] = Field(default_factory=lambda: [Scope.MCP])
    """What a member's token may use: any of gateway, mcp, runs and evals."""
    user_claim: Text = "sub"
    """The claim that names the user. Choose one that users cannot edit."""
    multi_factor: Claims = Field(default_factory=lambda: Claims(amr="mfa"), min_length=1)
    """Claims that show a sign-in with more than one factor."""
    staff: Staff | None = None
    """Who may approve, audit or administer."""
    algorithms: list[Algorithm] = Field(default=["RS256", "PS256", "ES256", "EdDSA"], min_length=1)
    """The signatures to accept."""
    jwks_url: SecureUrl | None = None
    """Where its signing keys are. Default: as its discovery document says."""

    @model_validator(mode="after")
    def _agents_cannot_approve(self) -> Self:
        for index, scope in enumerate(self.scopes):
            if scope not in AGENT_SCOPES:
                hint = "give it to people under 'staff'"
                raise mistake(
                    f"a token that an agent holds cannot have '{scope}'", "scopes", index, hint=hint
                )
        if self.staff and self.staff.audience == self.audience:
            raise mistake("staff need an audience of their own", "staff", "audience")
        return self
