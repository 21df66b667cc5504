"""Claude on Google's Vertex AI."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tallygate.config.providers import Provider
from tallygate.egress import Reply
from tallygate.upstreams.providers.credential import Credential
from tallygate.upstreams.providers.endpoint import Anthropic, Outgoing, bearer, fits_in_path
from tallygate.upstreams.providers.replies import Response, Rewritten, messages_error, read_object

_FIRST_VERSION = "vertex-2023-10-16"
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


class Vertex(Anthropic):
    _refusing = (401, 403)

    def __init__(self, name: str, settings: Provider) -> None:
        super().__init__(name, settings)
        assert settings.google  # noqa: S101
        self._key = settings.google.credentials.strip()
        self._token = Credential(name, self._fetch_token)
        place = f"projects/{settings.google.project}/locations/{settings.region}"
        self._models = f"{self.base_url}/{place}/publishers/anthropic/models"

    def can_name(self, model: str) -> bool:
        return fits_in_path(model)

    def _base(self, given: str) -> str:
        region = str(self.settings.region)
        return super()._base(given or f"https://{_HOSTS.get(region, f'{region}-aiplatform')}.googleapis.com")

    def _prepare(self, request: Outgoing) -> str:
        members = request.move_version_into_body(_FIRST_VERSION)
        if request.path.endswith("/count_tokens"):
            return f"{self._models}/count-tokens:rawPredict"
        model = quote(members.pop("model"), safe="@")
        return f"{self._models}/{model}:{'streamRawPredict' if request.streams else 'rawPredict'}"

    async def _authorize(self, request: Outgoing, url: str, body: bytes | None) -> None:
        request.headers |= await self._token.get()

    async def _receive(self, request: Outgoing, reply: Reply) -> Response:
        if reply.status < 400:
            return reply
        match await read_object(reply):
            case {"type": "error"} as anthropics_own:
                return Rewritten(reply, anthropics_own)
            case {"error": {"message": message}}:
                return Rewritten(reply, messages_error(reply.status, message))
        return Rewritten(reply, messages_error(reply.status, None))

    def _fetch_token(self) -> dict[str, str]:
        from google.auth.transport.requests import Request

        if not self._identity.valid:
            self._identity.refresh(Request())
        return bearer(self._identity.token)

    @cached_property
    def _identity(self) -> Any:
        import google.auth
        from google.oauth2.service_account import Credentials

        if not self._key:
            return google.auth.default(scopes=_SCOPES)[0]
        key = json.loads(self._key if self._key.startswith("{") else Path(self._key).read_text())
        return Credentials.from_service_account_info(key, scopes=_SCOPES)  # type: ignore[no-untyped-call]
