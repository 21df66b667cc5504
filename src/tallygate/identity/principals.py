"""The user and the agent that a credential acts for."""

from collections.abc import Sequence

from msgspec.structs import replace

from tallygate.core.callers import ANONYMOUS, SYSTEM, Actor, Caller
from tallygate.core.errors import Forbidden, Unauthenticated, quoted
from tallygate.store import Secrets

MAX_NAME_LENGTH = 256


class Rejected(Unauthenticated):
    """Says whose record the refusal belongs on."""

    def __init__(
        self, message: str, *, code: str | None = None, tenant: str = SYSTEM, actor: Actor = ANONYMOUS
    ) -> None:
        super().__init__(message, code=code)
        self.tenant = tenant
        self.actor = actor


def pseudonym(secrets: Secrets, tenant: str, user: str | None) -> str | None:
    return user and secrets.fingerprint(tenant, user.encode())


def acting(secrets: Secrets, caller: Caller, user: str | None, agent: str | None) -> Caller:
    """A key's holder, acting for names that are already checked."""
    kind = "agent" if agent else "service"
    actor = Actor(kind, caller.credential, pseudonym(secrets, caller.tenant, user), agent)
    return replace(caller, actor=actor, user=user, agent=agent)


def is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= MAX_NAME_LENGTH and value.isprintable()


def only(listed: Sequence[str]) -> str | None:
    """A key that lists exactly one name always acts for it."""
    return listed[0] if len(listed) == 1 and listed[0] != "*" else None


def choose(kind: str, name: str | None, current: str | None, listed: Sequence[str]) -> str | None:
    """A name that a request gives counts only if the credential lists it. A listed agent has any version."""
    if name is None or name == current:
        return current
    unversioned = name.partition("@")[0] if kind == "agent" else name
    if is_name(name) and (name in listed or unversioned in listed or "*" in listed):
        return name
    raise Forbidden(
        f"this credential does not list the {kind} {quoted(name)}",
        code=f"{kind}_not_allowed",
        hint=f"make a key with --{kind}",
    )
