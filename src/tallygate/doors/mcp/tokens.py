"""Values that a client holds for us. Each opens only for the caller and the purpose that it was made for."""

import base64
from typing import Generic, TypeVar

import msgspec

from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.upstreams.mcp.notes import Sealer

T = TypeVar("T")


class Tokens(Generic[T]):
    def __init__(self, sealer: Sealer, kind: type[T], lifetime: int) -> None:
        self._sealer = sealer
        self._kind = kind.__name__
        self._lifetime = lifetime
        self._decode = msgspec.msgpack.Decoder(kind).decode

    def seal(self, value: T, caller: Caller, about: object) -> str:
        plain = (clock.now() + self._lifetime).to_bytes(6) + msgspec.msgpack.encode(value)
        return base64.urlsafe_b64encode(self._sealer.seal(plain, *self._context(caller, about))).decode()

    def open(self, token: bytes, caller: Caller, about: object) -> T | None:
        """None if it was altered, has expired or is somebody else's."""
        try:
            box = base64.urlsafe_b64decode(token)
        except ValueError:
            return None
        # Decoding skips stray characters, so one box has many spellings.
        if base64.urlsafe_b64encode(box) != token:
            return None
        plain = self._sealer.open(box, *self._context(caller, about))
        if plain is None or int.from_bytes(plain[:6]) < clock.now():
            return None
        return self._decode(plain[6:])

    def _context(self, caller: Caller, about: object) -> tuple[object, ...]:
        return self._kind, caller.tenant, caller.credential, caller.user, about
