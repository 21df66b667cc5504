"""A token from a provider, and when it is due for renewal."""

from typing import Self

from msgspec import Struct

from tallygate.core import clock
from tallygate.upstreams.credentials.provider import Answer

#: A token is renewed this long before it expires, or after four fifths of its life if that is later.
RENEW_EARLY = 30 * clock.SECOND
#: The life of a token that comes with none. A user's is kept instead, until the server turns it down.
DEFAULT_LIFE = 5 * clock.MINUTE


class Token(Struct, frozen=True):
    access: str
    refresh: str | None
    renew_at: int | None
    expires_at: int | None
    #: When the user gave their consent. Only a connection's token has this.
    connected_at: int | None
    #: The access token before this one, which a server's session may still echo.
    previous: str | None

    @classmethod
    def of(cls, answer: Answer, old: "Token | None" = None, *, connected_at: int | None = None) -> Self:
        refresh = (answer.refresh_token or (old and old.refresh)) if connected_at else None
        renew_at = expires_at = None
        if answer.expires_in or not connected_at:
            life = round(answer.expires_in * clock.SECOND) if answer.expires_in else DEFAULT_LIFE
            expires_at = clock.now() + life
            renew_at = expires_at - min(RENEW_EARLY, life // 5)
        previous = old.access if old else None
        return cls(answer.access_token, refresh or None, renew_at, expires_at, connected_at, previous)

    def due(self) -> bool:
        return self.renew_at is not None and clock.now() >= self.renew_at

    def expired(self) -> bool:
        return self.expires_at is not None and clock.now() >= self.expires_at

    def __repr__(self) -> str:
        return "Token(...)"
