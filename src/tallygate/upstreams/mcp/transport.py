"""What a session needs from the way that its messages travel."""

from collections.abc import Callable, Mapping
from typing import Protocol

from tallygate.core.errors import UpstreamFailed
from tallygate.upstreams.credentials import Lease
from tallygate.upstreams.mcp.protocol import Id, Message

Hear = Callable[[Message], None]


class TurnedAway(UpstreamFailed):
    """The server declined a request without acting on it."""

    code = "upstream_refused"


class Unauthorized(TurnedAway):
    code = "upstream_unauthorized"

    def __init__(self, lease: Lease) -> None:
        super().__init__("the server did not accept the gateway's credential for it")
        self.lease = lease


class SessionEnded(TurnedAway):
    def __init__(self) -> None:
        super().__init__("the server has ended the session")


class Transport(Protocol):
    async def exchange(
        self, id: Id, body: bytes, headers: Mapping[str, str], lease: Lease, hear: Hear
    ) -> Message:
        """Sends a request and returns its response. `hear` gets what is known to belong to the request."""

    async def send(self, body: bytes, lease: Lease) -> None:
        """Sends a notification or a response."""

    async def close(self) -> None: ...
