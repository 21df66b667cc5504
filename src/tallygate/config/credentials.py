"""Settings for the credentials that the gateway presents to MCP servers."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from tallygate.config.fields import Section, Url, mistake

_CLIENT = ("token_url", "client_id", "client_secret", "client_auth", "scopes", "audience", "resource")
#: For each type: the settings that it needs, and all that it takes.
_SETTINGS = {
    "client_credentials": (("token_url", "client_id", "client_secret"), _CLIENT),
    "oauth": (
        ("authorize_url", "token_url", "client_id"),
        (*_CLIENT, "authorize_url", "authorize_params", "revoke_url", "review_as"),
    ),
    "token_exchange": (("token_url",), (*_CLIENT, "subject_token_type")),
    "signed": ((), ("audience", "dpop")),
}


class Credential(Section):
    """How the gateway gets a token for a server."""

    type: Literal["client_credentials", "oauth", "token_exchange", "signed"]
    """One token for the tenant; each user's own account; RFC 8693; or a token that the gateway signs."""
    token_url: Url | None = None
    """The provider's token endpoint."""
    client_id: str | None = None
    """The gateway's client id at the provider."""
    client_secret: str | None = Field(default=None, repr=False)
    """Its secret. A public client has none."""
    client_auth: Literal["basic", "post"] = "basic"
    """Whether the secret goes in the Authorization header or in the form."""
    scopes: list[str] = Field(default_factory=list)
    """The scopes to ask for."""
    audience: str | None = None
    """The audience to ask for. For `signed`, the `aud` claim, which defaults to the server's URL."""
    resource: str | None = None
    """The RFC 8707 resource to ask for. Default: the server's URL. An empty value sends none."""
    authorize_url: Url | None = None
    """For `oauth`: the page where a user consents."""
    authorize_params: dict[str, str] = Field(default_factory=dict)
    """For `oauth`: further parameters for that page, such as `access_type: offline`."""
    revoke_url: Url | None = None
    """For `oauth`: the RFC 7009 endpoint that is told when a user disconnects."""
    review_as: str | None = None
    """For `oauth`: the user whose connection reads the server's definitions. Default: no token is sent."""
    subject_token_type: Literal["access_token", "id_token", "jwt"] = "access_token"  # noqa: S105
    """For `token_exchange`: what the provider is told that a user's own token is."""
    dpop: bool = False
    """For `signed`: bind the token to the gateway with RFC 9449 proofs. The server must check them."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        needed, taken = _SETTINGS[self.type]
        for name in needed:
            if not getattr(self, name):
                raise mistake(f"the type {self.type!r} needs the setting {name!r}", hint="add it")
        for name, field in type(self).model_fields.items():
            is_set = getattr(self, name) != field.get_default(call_default_factory=True)
            if is_set and name not in ("type", *taken):
                raise mistake(f"this does not apply to the type {self.type!r}", name)
        if self.client_secret and not self.client_id:
            raise mistake("a secret needs a 'client_id'", "client_secret")
        page = urlsplit(self.authorize_url or "")
        if page.scheme == "http" and page.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise mistake("users sign in there, so it must start with https://", "authorize_url")
        return self
