"""A request to a server, and the party that it is made for. Neither has an era."""

from collections.abc import Mapping
from typing import Protocol

from msgspec import Struct

from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp.protocol import METHOD_NOT_FOUND, Result, RpcError


class Client(Protocol):
    """Hears what a server says during a request, and answers what it asks."""

    @property
    def capabilities(self) -> Json: ...

    @property
    def log_level(self) -> str | None: ...

    def notify(self, method: str, params: Json) -> None: ...

    async def ask(self, method: str, params: Json) -> Result:
        """Raises `RpcError` if there is no answer."""

    def takes_back(self, input_requests: Json) -> bool:
        """Whether it can be handed an `input_required` result, and repeat the request with the answers."""


class Nobody:
    """The client of the gateway's own requests."""

    log_level = None

    @property
    def capabilities(self) -> Json:
        return {}

    def notify(self, method: str, params: Json) -> None:
        pass

    async def ask(self, method: str, params: Json) -> Result:
        if method == "roots/list":
            return {"roots": []}
        raise RpcError(METHOD_NOT_FOUND, "no client is waiting that could answer this")

    def takes_back(self, input_requests: Json) -> bool:
        return False


NOBODY = Nobody()


class Request(Struct, frozen=True):
    method: str
    #: Without `_meta` and the members below. A `Raw` value is sent byte for byte.
    params: Json = {}
    #: The client's own `_meta`, without the protocol's keys.
    meta: Json = {}
    #: `inputResponses` and `requestState`, on a request that is being repeated with answers.
    inputs: Json = {}
    #: `Mcp-Param-` headers.
    headers: Mapping[str, str] = {}
    client: Client = NOBODY
