"""The review package, as the API, the command line and the page show it."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import asdict

from tallygate.approvals.package import Dossier, Fact, Risk, Source, as_text
from tallygate.approvals.records import Kind, Status
from tallygate.core.jsonio import Json

Choice = Literal["approve", "reject"]

_BOUND = {
    "fingerprint": "tool definition",
    "policy_version": "policy version",
    "resource_version": "resource version",
}


@dataclass(frozen=True)
class Difference:
    name: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Earlier:
    """The request before this one for the same tool and resource."""

    id: str
    status: Status
    differences: list[Difference]


@dataclass(frozen=True)
class Given:
    """One person's answer."""

    decision: Choice
    credential: str
    user: str | None
    reason: str | None
    time: str


@dataclass(frozen=True, kw_only=True)
class Approval:
    """A request for approval. Its text comes from a model: escape it wherever it is shown."""

    id: str
    tenant: str
    kind: Kind
    status: Status
    tool: str
    requester: str
    agent: str | None
    run: str | None
    quorum: int
    answers: list[Given]
    #: What the caller may do with it now, and if that is nothing, why.
    decisions: list[Choice]
    cannot_decide: str | None
    earlier: Earlier | None
    operation: str | None
    created_at: str
    expires_at: str
    # The rest is missing once the request's payload has been erased.
    user: str | None = None
    policy_version: str | None = None
    title: str = "(its details have been erased)"
    description: str | None = None
    arguments: Json = field(default_factory=dict)
    key_arguments: tuple[Fact, ...] = ()
    resource: tuple[Fact, ...] = ()
    evidence: tuple[Fact, ...] = ()
    origins: tuple[Source, ...] = ()
    risks: tuple[Risk, ...] = ()
    reversible: bool | None = None
    screenshot: str | None = None


def details(dossier: Dossier | None) -> Json:
    if dossier is None:
        return {}
    return {"user": dossier.user, "policy_version": dossier.binding.policy_version, **asdict(dossier.package)}


def differences(before: Dossier, after: Dossier) -> list[Difference]:
    old, new = _comparable(before), _comparable(after)
    return [Difference(k, old.get(k), new.get(k)) for k in new | old if old.get(k) != new.get(k)]


def _comparable(dossier: Dossier) -> dict[str, str | None]:
    package = dossier.package
    return {
        **{f"argument {name}": as_text(value) for name, value in package.arguments.items()},
        **{f"resource {fact.name}": fact.value for fact in package.resource},
        **{label: getattr(dossier.binding, name) for name, label in _BOUND.items()},
        "user": dossier.user,
    }
