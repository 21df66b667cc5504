"""Azure OpenAI: its v1 API or deployment-style URLs, with a key or Entra ID."""

from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote

from tallygate.config.providers import Entra, Provider
from tallygate.upstreams.providers.credential import Credential
from tallygate.upstreams.providers.endpoint import OpenAI, Outgoing, bearer, fits_in_path

if TYPE_CHECKING:
    from azure.core.credentials import TokenCredential

_BY_DEPLOYMENT = ("/chat/completions", "/embeddings")
#: Earlier versions reject `max_completion_tokens`.
_NEW_LIMIT_SINCE = "2024-09"


class Azure(OpenAI):
    def __init__(self, name: str, settings: Provider) -> None:
        super().__init__(name, settings)
        self._version = None if settings.api_version == "v1" else settings.api_version
        self._token = settings.entra and Credential(name, _SignIn(settings.entra).token)
        # A deployment's name does not tell whether its model is one that rejects `max_tokens`.
        old = self._version and self._version < _NEW_LIMIT_SINCE
        self.limit_field = self.limit_field or ("max_tokens" if old else "max_completion_tokens")

    def can_name(self, model: str) -> bool:
        return fits_in_path(model)

    def _base(self, given: str) -> str:
        return given.removesuffix("/v1").removesuffix("/openai") + "/openai"

    def _key_header(self, key: str) -> dict[str, str]:
        return {"api-key": key}

    def _prepare(self, request: Outgoing) -> str:
        path = request.path
        if not self._version:
            return f"{self.base_url}/v1{path}"
        if request.members and path in _BY_DEPLOYMENT:
            path = f"/deployments/{quote(request.members['model'], safe='')}{path}"
        return f"{self.base_url}{path}{'&' if '?' in path else '?'}api-version={self._version}"

    async def _authorize(self, request: Outgoing, url: str, body: bytes | None) -> None:
        if self._token:
            request.headers |= bearer(await self._token.get())


class _SignIn:
    def __init__(self, entra: Entra) -> None:
        self._entra = entra

    def token(self) -> str:
        return self._identity.get_token(self._entra.scope).token

    @cached_property
    def _identity(self) -> "TokenCredential":
        from azure import identity

        entra = self._entra
        if entra.tenant_id and entra.client_id:
            return identity.ClientSecretCredential(
                entra.tenant_id,
                entra.client_id,
                entra.client_secret,
                authority=entra.authority,
                # Discovery asks the public cloud about an authority that the operator has vouched for.
                disable_instance_discovery=bool(entra.authority),
            )
        if entra.client_id:
            return identity.ManagedIdentityCredential(client_id=entra.client_id)
        return identity.DefaultAzureCredential(authority=entra.authority)
