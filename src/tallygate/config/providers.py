"""Settings for the servers that run models, and the gateway's credentials for them."""

from importlib import metadata
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from tallygate.config.fields import HeaderValue, Name, Section, Url, mistake
from tallygate.core.errors import how_to_install

#: It becomes a part of host names.
Region = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,62}$")]

#: Settings that only one kind of provider takes.
_ONLY_FOR = {"api_version": "azure", "entra": "azure", "aws": "bedrock", "google": "vertex"}
_NEEDED = {"azure": "base_url", "bedrock": "region", "vertex": "region", "gemini": "api_key"}
#: What each extra installs.
_LIBRARIES = {"azure": ["azure-identity"], "bedrock": ["botocore"], "vertex": ["google-auth", "requests"]}


class Entra(Section):
    """An application in Microsoft Entra ID. With nothing set, azure-identity's default chain is used."""

    tenant_id: Name | None = None
    """The directory that the application is in."""
    client_id: Name | None = None
    """The application. On its own, it names a managed identity."""
    client_secret: str = Field(default="", repr=False)
    """The application's secret."""
    authority: Url | None = None
    """Where tokens come from, in a national cloud. Default: the public cloud's."""
    scope: str = "https://cognitiveservices.azure.com/.default"
    """What the token is for."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.client_secret and not (self.tenant_id and self.client_id):
            raise mistake("a secret needs 'tenant_id' and 'client_id'", "client_secret")
        if self.tenant_id and not self.client_secret:
            raise mistake("'tenant_id' goes with a 'client_secret'", "tenant_id")
        return self


class Aws(Section):
    """AWS credentials. With nothing set, botocore's default chain is used."""

    access_key_id: HeaderValue = ""
    """With `secret_access_key`."""
    secret_access_key: str = Field(default="", repr=False)
    """With `access_key_id`."""
    session_token: HeaderValue = Field(default="", repr=False)
    """For temporary keys."""
    profile: str | None = None
    """A profile in the AWS config file, which may assume a role."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        keys = (self.access_key_id, self.secret_access_key)
        if (any(keys) or self.session_token) and not all(keys):
            raise mistake("keys need both 'access_key_id' and 'secret_access_key'")
        if self.access_key_id and self.profile:
            raise mistake("give keys or a profile, not both", "profile")
        return self


class Google(Section):
    """A Google Cloud project, and the credentials for it."""

    project: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.:-]{0,127}$")
    """The project's id."""
    credentials: str = Field(default="", repr=False)
    """A service account's key: its JSON, or the full path of the file. Default: google-auth's chain."""


class Provider(Section):
    """A server that runs models, and the credential for it."""

    api: Literal["openai", "anthropic", "azure", "bedrock", "vertex", "gemini"]
    """`openai` covers compatible servers. `azure` and `gemini` speak it too; the others speak Messages."""
    base_url: Url | None = None
    """The address that the API's own SDK would be given. Default: the vendor's."""
    api_key: HeaderValue = Field(default="", repr=False)
    """Leave it out for a server that needs none, or that takes a cloud's credentials."""
    headers: dict[Name, HeaderValue] = Field(default_factory=dict, repr=False)
    """Sent with every request."""
    output_limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The Chat Completions field that this server obeys. Default: judged from the address and the model."""
    region: Region | None = None
    """Where it processes data, for tenants' `regions`. On Bedrock and Vertex, the region to call."""
    api_version: Name | None = None
    """Azure: call deployment-style URLs with this version. Default: the v1 API."""
    entra: Entra | None = None
    """Azure: sign in with Entra ID in place of `api_key`."""
    aws: Aws | None = None
    """Bedrock: the credentials to sign with, in place of `api_key`."""
    google: Google | None = None
    """Vertex: the project and the credentials."""

    @property
    def speaks(self) -> Literal["openai", "anthropic"]:
        return "anthropic" if self.api in ("anthropic", "bedrock", "vertex") else "openai"

    @model_validator(mode="after")
    def _no_common_slip(self) -> Self:
        if self.api_key.startswith("$"):
            raise mistake("a variable needs braces", "api_key", hint='write it like "${NAME}"')
        path = (self.base_url or "").partition("?")[0].rstrip("/")
        if path.endswith(("/chat/completions", "/responses", "/messages")):
            raise mistake(
                "this is the address of one endpoint", "base_url", hint="leave out what follows /v1"
            )
        if self.api == "azure" and "/openai/deployments" in path:
            raise mistake(
                "this is the address of one deployment",
                "base_url",
                hint="end it before /openai, and name the deployment as the route's 'model'",
            )
        return self

    @model_validator(mode="after")
    def _fits_its_api(self) -> Self:
        for name, api in _ONLY_FOR.items():
            if getattr(self, name) and self.api != api:
                raise mistake(f"this is only for 'api: {api}'", name)
        if (needed := _NEEDED.get(self.api)) and not getattr(self, needed):
            raise mistake(f"{needed!r} is missing", hint=f"'api: {self.api}' needs it")
        if self.api == "vertex" and not self.google:
            raise mistake("'google' is missing", hint="write it like google: {project: my-project}")
        if self.api == "azure" and not (self.api_key or self.entra):
            raise mistake("there is no credential", hint="give 'api_key', or 'entra: {}' for Entra ID")
        if self.api_key and (self.entra or self.aws or self.google):
            raise mistake("give a key or the cloud's credentials, not both", "api_key")
        return self

    @model_validator(mode="after")
    def _has_its_extra(self, info: ValidationInfo) -> Self:
        """Only for a file, which has a context. What is stored may be read where no model is called."""
        needed = _LIBRARIES.get(self.api, []) if info.context and (self.api != "azure" or self.entra) else []
        if not all(any(metadata.distributions(name=library)) for library in needed):
            hint = how_to_install(self.api)
            raise mistake(f"this needs the {self.api!r} extra, which is not installed", "api", hint=hint)
        return self
