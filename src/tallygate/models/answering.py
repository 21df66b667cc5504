"""Keeps a reply back unless it is from a model in its route's `answers_as`."""

from collections.abc import Callable

from tallygate.core.errors import UpstreamFailed, quoted
from tallygate.models.dialects.base import Reading
from tallygate.models.routes import Route

#: Of a stream, before it names its model.
MAX_UNNAMED_BYTES = 2**20


class Unapproved(UpstreamFailed):
    #: Not a 5xx, which clients send again, and would pay for again.
    status = 422
    code = "unapproved_model"


class Vetting:
    """A refused reply is still read to its end, so that it is charged as the provider counted it."""

    def __init__(self, route: Route, reading: Reading) -> None:
        self.refused = False
        self._route = route
        self._reading = reading
        self._waiting = bytearray()

    def before(self, feed: Callable[[bytes], bytes]) -> Callable[[bytes], bytes]:
        """`feed` turns what was read of a stream into what may be sent."""

        def vetted(chunk: bytes) -> bytes:
            self._waiting += feed(chunk)
            if not self._reading.models and len(self._waiting) <= MAX_UNNAMED_BYTES:
                return b""
            return self._release()

        return vetted

    def finish(self) -> bytes:
        """What is still waiting, once the reply has ended."""
        rest = self._release()
        if not self.refused:
            return rest
        raise Unapproved(
            f"the reply was withheld: it is not from a model approved for {quoted(self._route.name)}",
            hint="the operator can see which in the registry",
        )

    def _release(self) -> bytes:
        reading = self._reading
        ready, self._waiting = bytes(self._waiting), bytearray()
        self.refused = self.refused or not all(map(self._route.approves, reading.models or [""]))
        if not self.refused:
            return ready
        # Nothing of it may be acted on, or fetched later.
        reading.calls.clear()
        reading.stored.clear()
        return b""
