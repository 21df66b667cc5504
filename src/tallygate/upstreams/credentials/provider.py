"""Talks to an OAuth provider's endpoints. Nothing that it says is repeated but a standard error code."""

import asyncio
import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from tallygate.config.credentials import Credential
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.egress import Egress, Reach
from tallygate.upstreams.target import Target

PROVIDER_SECONDS = 15
MAX_ANSWER_BYTES = 256 * 2**10
MAX_TOKEN_LENGTH = 16 * 2**10

STANDARD_ERRORS = frozenset(
    {"invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "invalid_target"}
    | {"unauthorized_client", "unsupported_grant_type", "access_denied", "temporarily_unavailable"}
)


class NoToken(UpstreamFailed):
    """The MCP server has seen nothing of the call."""

    code = "credential_unavailable"


class GrantEnded(NoToken):
    """The provider no longer accepts the code, refresh token or subject token."""


class Answer(msgspec.Struct, frozen=True):
    access_token: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z", max_length=MAX_TOKEN_LENGTH)]
    refresh_token: Annotated[str, msgspec.Meta(max_length=MAX_TOKEN_LENGTH)] | None = None
    expires_in: Annotated[float, msgspec.Meta(ge=0, le=10**10)] | None = None


class _Error(msgspec.Struct):
    error: str


class Provider:
    def __init__(self, egress: Egress, name: str, reach: Reach, auth: Credential, resource: str) -> None:
        """`name` is what the tokens are for, and `resource` its address, unless `auth` has another."""
        self._egress = egress
        self._name = name
        self._reach = reach
        self._default_resource = resource
        self._auth = auth

    def wishes(self) -> dict[str, str]:
        """What a new grant should be good for."""
        wanted = {"scope": " ".join(self._auth.scopes), "audience": self._auth.audience}
        return {name: value for name, value in wanted.items() if value} | self._resource()

    async def token(self, form: Mapping[str, str]) -> Answer:
        status, body = await self._post(self._auth.token_url or "", {**form, **self._resource()})
        if status == 200:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(body, type=Answer, strict=False)
        code = _error_code(body)
        unusable = f"its answer is not OAuth's, or a token is over {MAX_TOKEN_LENGTH >> 10} KiB"
        cause = code or (unusable if status == 200 else f"HTTP {status}")
        raise (GrantEnded if code == "invalid_grant" else NoToken)(
            f"the provider of {self._name!r} gave no token: {cause}",
            hint="check the server's auth settings",
        )

    async def revoke(self, token: str) -> bool:
        """True if the provider confirms it."""
        with suppress(Refusal):
            if self._auth.revoke_url:
                status, _ = await self._post(self._auth.revoke_url, {"token": token})
                return status == 200
        return False

    def _resource(self) -> dict[str, str]:
        resource = self._default_resource if self._auth.resource is None else self._auth.resource
        return {"resource": resource} if resource else {}

    async def _post(self, url: str, form: dict[str, str]) -> tuple[int, bytes]:
        auth = self._auth
        headers = {"accept": "application/json", "content-type": "application/x-www-form-urlencoded"}
        client = {"client_id": auth.client_id, "client_secret": auth.client_secret}
        if auth.client_secret and auth.client_auth == "basic":
            pair = ":".join(quote(part or "", safe="") for part in client.values())
            headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        else:
            form |= {name: value for name, value in client.items() if value}
        body = urlencode(form).encode()
        try:
            async with asyncio.timeout(PROVIDER_SECONDS):
                with await self._egress.request(
                    "POST", url, reach=self._reach, headers=headers, body=body, timeout=None
                ) as reply:
                    return reply.status, await reply.read(MAX_ANSWER_BYTES)
        except TimeoutError:
            raise NoToken(f"the provider of {self._name!r} did not answer in time") from None
        except UpstreamFailed as failure:
            message = f"the provider of {self._name!r} failed: {failure.message}"
            raise NoToken(message, hint=failure.hint) from None


def public_part(target: Target) -> str:
    """The server's URL without its query, where keys are often put."""
    return urlsplit(target.spec.url or "")._replace(query="", fragment="").geturl()


def _error_code(body: bytes) -> str | None:
    try:
        code = msgspec.json.decode(body, type=_Error).error
    except (ValueError, RecursionError):
        return None
    return code if code in STANDARD_ERRORS else None
