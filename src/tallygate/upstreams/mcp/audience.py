"""Whom a session with a server is for, and so who may hear its notices."""

from typing import NamedTuple

from msgspec.structs import asdict

from tallygate.core.callers import Caller


class Audience(NamedTuple):
    credential: str
    user: str | None
    #: The id of one client's session. Empty for all of the credential's clients.
    session: str = ""

    def includes(self, caller: Caller) -> bool:
        own = audience_of(caller)
        return self in (own, own._replace(session=""))


class _InSession(Caller, frozen=True, kw_only=True):
    session: str


def in_session(caller: Caller, session: str) -> Caller:
    """The same caller, whose requests now go to the upstream sessions of that client session."""
    return _InSession(**asdict(caller), session=session) if session else caller


def audience_of(caller: Caller) -> Audience:
    return Audience(caller.credential, caller.user, caller.session if isinstance(caller, _InSession) else "")
