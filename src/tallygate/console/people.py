"""Who is signed in. A role is a scope by another name, so the console allows what the API would."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from tallygate.core.callers import SYSTEM, Actor, Caller, Scope, Strength
from tallygate.core.errors import Refusal
from tallygate.identity.principals import MAX_NAME_LENGTH, is_name, pseudonym
from tallygate.store import Secrets


class Role(StrEnum):
    OPERATOR = "operator"
    ADMIN = "admin"
    APPROVER = "approver"
    AUDITOR = "auditor"
    USER = "user"


_SCOPES = {Role.ADMIN: Scope.ADMIN, Role.APPROVER: Scope.APPROVE, Role.AUDITOR: Scope.AUDIT}
STAFF_ROLES = tuple(_SCOPES)
_STAFF_SCOPES = frozenset(_SCOPES.values())


class Invited(Struct, frozen=True, tag="link"):
    """Someone to whom the operator gave a link."""

    tenant: str
    roles: tuple[Role, ...]
    user: str | None = None

    def __post_init__(self) -> None:
        if self.user is not None and not is_name(self.user):
            raise Refusal(f"a user's name is 1 to {MAX_NAME_LENGTH} printable characters")
        if Role.USER in self.roles and self.user is None:
            raise Refusal("the role 'user' needs the user's name", hint="add --user NAME")

    def caller(self, secrets: Secrets) -> Caller:
        """Every link for one user gives the same credential, and so one voice in a quorum."""
        operator = Role.OPERATOR in self.roles
        tenant = SYSTEM if operator else self.tenant
        scopes = _STAFF_SCOPES if operator else frozenset(_SCOPES[r] for r in self.roles if r in _SCOPES)
        person = pseudonym(secrets, tenant, self.user)
        credential = f"console_{person}" if person else "console"
        actor = Actor("approver" if Scope.APPROVE in scopes else "user", credential, person)
        return Caller(tenant=tenant, actor=actor, scopes=scopes, credential=credential, user=self.user)


class Presented(Struct, frozen=True, tag="credential"):
    """A key or a staff token. It is admitted anew for each request, so its end is the session's too."""

    credential: str
    user: str = ""

    @property
    def headers(self) -> dict[bytes, bytes]:
        bearer = f"Bearer {self.credential}"
        return {b"authorization": bearer.encode(), b"x-tallygate-user": self.user.encode()}


Proof = Invited | Presented


def is_operator(caller: Caller) -> bool:
    return caller.tenant == SYSTEM and Scope.ADMIN in caller.scopes


def roles(caller: Caller) -> list[Role]:
    if is_operator(caller):
        return [Role.OPERATOR]
    return [role for role, scope in _SCOPES.items() if scope in caller.scopes] or [Role.USER]


def operating(secrets: Secrets, operator: Caller, tenant: str) -> Caller:
    """The operator at work in one tenant, for which they could make themselves any key."""
    # An id that starts with `key_` would be looked for among the tenant's own keys.
    channel = f"console_{operator.key}" if operator.key else operator.credential
    actor = Actor("operator", channel, pseudonym(secrets, tenant, operator.user))
    return replace(
        operator, tenant=tenant, actor=actor, scopes=_STAFF_SCOPES, key=None, strength=Strength.OPERATOR
    )
