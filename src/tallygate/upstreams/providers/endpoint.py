"""Sends a request with the gateway's credential, and only those of the caller's headers that are safe."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from tallygate.config.providers import Provider
from tallygate.core import jsonio
from tallygate.core.errors import UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.egress import ANYWHERE, Egress, Reply
from tallygate.telemetry import spans
from tallygate.upstreams.providers.replies import Response

#: Anything else could pick another organization, trim the usage report, or carry the caller's key.
_FROM_CALLER = frozenset(
    {
        *(b"accept", b"user-agent", b"anthropic-beta", b"anthropic-version", b"openai-beta"),
        *(b"x-app", b"originator", b"x-codex-beta-features", b"x-openai-subagent"),
    }
)
_FIRST_VERSION = "2023-06-01"
#: DeepSeek, Alibaba Cloud and Ollama.
_OBEYS_ONLY_MAX_TOKENS = re.compile(r"deepseek\.com|aliyuncs\.com|:11434")


class Misconfigured(UpstreamFailed):
    code = "provider_misconfigured"

    def __init__(self, provider: str, cause: str) -> None:
        super().__init__(f"the provider {provider!r} {cause}", hint="the operator should check its settings")


@dataclass(slots=True)
class Outgoing:
    method: str
    #: As the API's own vendor has it, after the base URL.
    path: str
    headers: dict[str, str]
    #: Of the body. `model` is text, and the others may still be JSON as the caller wrote it.
    members: Json | None

    @property
    def streams(self) -> bool:
        return self.members is not None and jsonio.encode(self.members.get("stream")) == b"true"

    def move_version_into_body(self, first: str) -> Json:
        """Returns the members. `first` is a cloud's name for the first version of Messages."""
        version = self.headers.pop("anthropic-version", _FIRST_VERSION)
        version = first if version == _FIRST_VERSION else version
        self.members = {**(self.members or {}), "anthropic_version": version}
        return self.members


class Endpoint(ABC):
    #: The model calls that it takes.
    paths: ClassVar[tuple[str, ...]]
    #: The caller would take these for its own key's fault, and their bodies quote a part of ours.
    _refusing: ClassVar[tuple[int, ...]] = (401,)
    _defaults: ClassVar[Mapping[str, str]] = {}

    def __init__(self, name: str, settings: Provider) -> None:
        self.name = name
        self.settings = settings
        self.base_url = self._base((settings.base_url or "").rstrip("/"))
        #: The output limit of Chat Completions that it obeys, where that is known.
        self.limit_field = settings.output_limit_field or (
            "max_tokens" if _OBEYS_ONLY_MAX_TOKENS.search(self.base_url) else None
        )
        self._own = {"content-type": "application/json"}
        self._own |= self._key_header(settings.api_key) if settings.api_key else {}
        self._own |= {header.lower(): value for header, value in settings.headers.items()}
        secrets = (settings.api_key, *settings.headers.values())
        self._secrets = [value.encode() for value in secrets if len(value) >= 8]

    async def send(
        self,
        egress: Egress,
        method: str,
        path: str,
        asked: Mapping[bytes, bytes],
        members: Json | None,
        timeout: float,
    ) -> Response:
        passed = {name.decode(): asked[name].decode("latin-1") for name in _FROM_CALLER.intersection(asked)}
        passed |= spans.current.get().carrier()
        request = Outgoing(method, path, {**self._defaults, **passed, **self._own}, members)
        url = self._prepare(request)
        body = None if request.members is None else jsonio.encode(request.members)
        await self._authorize(request, url, body)
        reply = await egress.request(
            method, url, reach=ANYWHERE, headers=request.headers, body=body, timeout=timeout
        )
        if reply.status in self._refusing or 300 <= reply.status < 400:
            reply.close()
            cause = "answered with a redirect" if reply.status < 400 else "refused the gateway's key"
            raise Misconfigured(self.name, cause)
        return await self._receive(request, reply)

    def without_secrets(self, error_body: bytes) -> bytes:
        for secret in self._secrets:
            error_body = error_body.replace(secret, b"[redacted]")
        return error_body

    def can_name(self, model: str) -> bool:
        return True

    def region(self, model: str) -> str | None:
        """Where a call to `model` is processed."""
        return self.settings.region

    @abstractmethod
    def _base(self, given: str) -> str:
        """`given` is empty if the config has no address."""

    def _key_header(self, key: str) -> dict[str, str]:
        return bearer(key)

    def _prepare(self, request: Outgoing) -> str:
        """Puts `request` in this provider's form, and returns its URL."""
        return self.base_url + request.path

    async def _authorize(self, request: Outgoing, url: str, body: bytes | None) -> None:
        """Adds a credential that changes from call to call."""
        return

    async def _receive(self, request: Outgoing, reply: Reply) -> Response:
        return reply


class OpenAI(Endpoint):
    paths: ClassVar[tuple[str, ...]] = ("/chat/completions", "/responses", "/embeddings")

    def _base(self, given: str) -> str:
        return given or "https://api.openai.com/v1"


class Anthropic(Endpoint):
    paths = ("/messages",)
    _defaults: ClassVar[Mapping[str, str]] = {"anthropic-version": _FIRST_VERSION}

    def _base(self, given: str) -> str:
        return (given or "https://api.anthropic.com").removesuffix("/v1") + "/v1"

    def _key_header(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}


def bearer(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"}


def fits_in_path(model: str) -> bool:
    """A caller's part of a wildcard must not lead the gateway's credential to another resource."""
    return {"", ".", ".."}.isdisjoint(model.split("/"))
