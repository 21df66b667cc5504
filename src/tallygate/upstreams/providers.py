"""Sends a request to a model provider with the gateway's credential, and filters headers both ways."""

from collections.abc import Mapping

from tallygate.config.providers import Provider
from tallygate.core.errors import UpstreamFailed
from tallygate.egress import ANYWHERE, Egress, Reply

VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}

#: Anything else could pick another organization, trim the usage report, or carry the caller's key.
_FROM_CALLER = frozenset(
    {
        *(b"accept", b"user-agent", b"anthropic-beta", b"anthropic-version", b"openai-beta"),
        *(b"x-app", b"originator", b"x-codex-beta-features", b"x-openai-subagent"),
    }
)
_TO_CALLER = [
    (name, name.encode())
    for name in (
        "content-type",
        "request-id",
        "x-request-id",
        "retry-after",
        "retry-after-ms",
        "x-should-retry",
    )
]


class Endpoint:
    def __init__(self, name: str, settings: Provider) -> None:
        self.name = name
        self.settings = settings
        self.base_url = (settings.base_url or VENDOR_URLS[settings.api]).rstrip("/")
        self._defaults = {"anthropic-version": "2023-06-01"} if settings.api == "anthropic" else {}
        self._own = {"content-type": "application/json"}
        if settings.api == "anthropic":
            self.base_url = self.base_url.removesuffix("/v1") + "/v1"
        if key := settings.api_key:
            self._own |= (
                {"x-api-key": key} if settings.api == "anthropic" else {"authorization": f"Bearer {key}"}
            )
        self._own |= {header.lower(): value for header, value in settings.headers.items()}
        self._secrets = [value.encode() for value in (key, *settings.headers.values()) if len(value) >= 8]

    async def send(
        self,
        egress: Egress,
        method: str,
        path: str,
        asked: Mapping[bytes, bytes],
        body: bytes | None,
        timeout: float,
    ) -> Reply:
        passed = {name.decode(): asked[name].decode("latin-1") for name in _FROM_CALLER.intersection(asked)}
        headers = {**self._defaults, **passed, **self._own}
        reply = await egress.request(
            method, self.base_url + path, reach=ANYWHERE, headers=headers, body=body, timeout=timeout
        )
        # The caller would take a 401 for its own key, and its body quotes a part of ours.
        if reply.status == 401 or 300 <= reply.status < 400:
            reply.close()
            cause = "refused the gateway's key" if reply.status == 401 else "answered with a redirect"
            raise Misconfigured(
                f"the provider {self.name!r} {cause}", hint="the operator should check its settings"
            )
        return reply

    def without_secrets(self, error_body: bytes) -> bytes:
        for secret in self._secrets:
            error_body = error_body.replace(secret, b"[redacted]")
        return error_body


class Misconfigured(UpstreamFailed):
    code = "provider_misconfigured"


def headers_for_caller(reply: Reply) -> list[tuple[bytes, bytes]]:
    headers = reply.headers
    return [(raw, headers[name].encode(errors="replace")) for name, raw in _TO_CALLER if name in headers]
