"""Sends requests to model providers.

An *endpoint* is one provider of the config. It takes a request in OpenAI's or Anthropic's own form, and gives
back a reply in that form. What a cloud does differently is in that cloud's file.
"""

from tallygate.config.providers import Provider
from tallygate.upstreams.providers.azure import Azure
from tallygate.upstreams.providers.bedrock import Bedrock
from tallygate.upstreams.providers.endpoint import Anthropic, Endpoint, Misconfigured, OpenAI
from tallygate.upstreams.providers.gemini import Gemini
from tallygate.upstreams.providers.replies import Response, headers_for_caller
from tallygate.upstreams.providers.vertex import Vertex

__all__ = ["Endpoint", "Misconfigured", "Response", "endpoint", "headers_for_caller"]

_KINDS: dict[str, type[Endpoint]] = {
    "openai": OpenAI,
    "anthropic": Anthropic,
    "azure": Azure,
    "bedrock": Bedrock,
    "vertex": Vertex,
    "gemini": Gemini,
}


def endpoint(name: str, settings: Provider) -> Endpoint:
    return _KINDS[settings.api](name, settings)
