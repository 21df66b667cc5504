"""What the policy is told, and what it answers."""

from decimal import Decimal
from enum import StrEnum

from msgspec import Struct

from tallygate.core.labels import DataClass


class Verdict(StrEnum):
    """From the mildest to the strictest."""

    ALLOW = "allow"
    #: Ask the run's user.
    CONFIRM = "require_confirmation"
    #: Ask a reviewer.
    HUMAN = "require_human"
    DENY = "deny"


class Obligation(Struct, frozen=True):
    """Something that the enforcement point must do. If it cannot, it denies."""

    #: mask_field, limit_amount, verify_owner, force_route, high_risk or confirm_arguments.
    kind: str
    value: str = ""


class Decision(Struct, frozen=True):
    verdict: Verdict
    reasons: tuple[str, ...]
    policy_version: str
    #: The time after which it should no longer be relied on.
    expires_at: int
    obligations: tuple[Obligation, ...] = ()
    #: What it would have been, where observe mode has made it milder.
    waived: "Decision | None" = None


class Resource(Struct, frozen=True, omit_defaults=True):
    """The object that a call is about, as the contract's own look-up reported it."""

    id: str
    tenant: str | None = None
    owner: str | None = None
    state: str | None = None
    version: str | None = None
    #: Further fields that the contract names.
    facts: dict[str, str | int | bool | Decimal] = {}

    def belongs_to(self, user: str | None) -> bool:
        return bool(user) and self.owner == user


class Cited(Struct, frozen=True, kw_only=True):
    """The published document that a call gives as its evidence, as the gateway checked it."""

    document: str
    version: int
    source: str
    title: str
    #: Of its source: low, normal or high.
    trust: str
    signed: bool
    stale: bool
    #: The document's own words.
    quote: str


class Origin(Struct, frozen=True):
    """Where the value of one target came from. It is for the person who is asked, never for the model."""

    argument: str
    value: str
    vouched: bool
    source: str


class Signals(Struct, frozen=True, omit_defaults=True):
    """What the run has been exposed to, and what vouches for the targets of this call."""

    #: It has read untrusted text, or nothing is known about it.
    tainted: bool = False
    #: The most closely held data that it has read.
    data_class: DataClass = DataClass.PUBLIC
    #: Its request came from the public, so its user cannot vouch for anything.
    public_input: bool = False
    #: A detector saw a sign of injection.
    injection: bool = False
    #: How many targets the call has, and how many of them nothing vouches for.
    targets: int = 0
    unvouched: int = 0
    #: All that is unvouched is the object which the gateway found to be the user's own.
    own_target: bool = False
    #: It has targets, and the user or the operator named every one, and its amount too.
    named_by_user: bool = False
    #: The call would carry labelled data to a destination, or for a purpose, that the label does not allow.
    leaks: bool = False
