"""Claude on Amazon Bedrock, with a SigV4 signature or a Bedrock API key."""

from base64 import b64encode
from typing import Any
from urllib.parse import quote

from yarl import URL

from tallygate.config.providers import Aws, Provider
from tallygate.core import jsonio
from tallygate.core.jsonio import Json
from tallygate.egress import Reply
from tallygate.upstreams.providers.aws import Signer
from tallygate.upstreams.providers.bedrock_stream import EventStream
from tallygate.upstreams.providers.endpoint import Endpoint, Outgoing, fits_in_path
from tallygate.upstreams.providers.replies import Response, Rewritten, messages_error, read_object

_FIRST_VERSION = "bedrock-2023-05-31"
#: An inference profile with one of these prefixes may run in any region that fits the pattern.
_GEOGRAPHIES = {
    **{prefix: f"{prefix}-*" for prefix in ("us", "us-gov", "eu", "ca")},
    "apac": "ap-*",
    "jp": "ap-northeast-*",
    "au": "ap-southeast-*",
    "global": "global",
}


class Bedrock(Endpoint):
    paths = ("/messages",)
    _refusing = (401, 403)

    def __init__(self, name: str, settings: Provider) -> None:
        super().__init__(name, settings)
        self._own["accept"] = "application/json"
        self._signer = (
            None if settings.api_key else Signer(name, settings.aws or Aws(), "bedrock", settings.region)
        )

    def can_name(self, model: str) -> bool:
        return fits_in_path(model)

    def region(self, model: str) -> str | None:
        return _GEOGRAPHIES.get(model.rpartition("/")[2].partition(".")[0].lower(), self.settings.region)

    def _base(self, given: str) -> str:
        return given or f"https://bedrock-runtime.{self.settings.region}.amazonaws.com"

    def _prepare(self, request: Outgoing) -> str:
        action = "invoke-with-response-stream" if request.streams else "invoke"
        members = request.move_version_into_body(_FIRST_VERSION)
        model = quote(members.pop("model"), safe=":")
        members.pop("stream", None)
        if betas := request.headers.pop("anthropic-beta", "").replace(",", " ").split():
            given = _value(members, "anthropic_beta")
            given = given if isinstance(given, list) else []
            members["anthropic_beta"] = given + [beta for beta in betas if beta not in given]
        if request.path.endswith("/count_tokens"):
            action, request.members = "count-tokens", _to_count(members)
        # The signature covers the URL as it is spelled on the wire.
        return str(URL(f"{self.base_url}/model/{model}/{action}"))

    async def _authorize(self, request: Outgoing, url: str, body: bytes | None) -> None:
        if self._signer:
            own = {name: value for name, value in request.headers.items() if name in self._own}
            request.headers |= await self._signer.signed(request.method, url, own, body)

    async def _receive(self, request: Outgoing, reply: Reply) -> Response:
        if reply.status >= 400:
            error = await read_object(reply)
            return Rewritten(reply, messages_error(reply.status, error.get("message", error.get("Message"))))
        if request.path.endswith("/count_tokens"):
            return Rewritten(reply, {"input_tokens": (await read_object(reply)).get("inputTokens")})
        return EventStream(reply) if "amazon.eventstream" in reply.headers.get("content-type", "") else reply


def _value(members: Json, name: str) -> Any:
    return jsonio.parse(jsonio.encode(members.get(name)))


def _to_count(members: Json) -> Json:
    """Bedrock counts only a body that it could run, so its limit must be above any thinking budget."""
    limit = 1024
    match _value(members, "thinking"):
        case {"budget_tokens": int(budget)}:
            limit = max(limit, budget + 1)
    body = jsonio.encode({"max_tokens": limit, **members})
    return {"input": {"invokeModel": {"body": b64encode(body).decode()}}}
