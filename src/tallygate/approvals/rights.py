"""Who may see and answer a request, and whose answers still count."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from tallygate import switches
from tallygate.approvals.records import Answer, Kind, Request, Status
from tallygate.core.callers import Caller, Scope, Strength
from tallygate.core.errors import Conflict, Forbidden, Refusal
from tallygate.identity import keys, tenants


class Person(NamedTuple):
    caller: Caller
    #: False for a user who has only their own confirmations.
    reviews: bool
    #: The users whom this credential may be in the hands of.
    names: frozenset[str]

    @property
    def is_operator(self) -> bool:
        return self.caller.strength is Strength.OPERATOR and self.caller.run is None

    def may_see(self, request: Request) -> bool:
        own = request.person is not None and request.person == self.caller.actor.user
        return self.reviews or (own and request.kind is Kind.CONFIRMATION)


def person(connection: Connection, caller: Caller) -> Person:
    """`caller` has the scope approve or confirm, is the operator, or signed in with a client for staff."""
    if caller.key is None:
        reviews = Scope.APPROVE in caller.scopes or caller.strength is Strength.OPERATOR
        return Person(caller, reviews and caller.run is None, frozenset(filter(None, [caller.user])))
    listed = keys.get(connection, caller.tenant, caller.key).grant.users
    reviewers = tenants.get(connection, caller.tenant).settings.approvals.reviewers
    reviews = reviewers is None or not listed or caller.user in reviewers
    return Person(caller, reviews and Scope.APPROVE in caller.scopes, frozenset(listed))


def objection(who: Person, request: Request, user: str | None, now: int) -> Refusal | None:
    """Why `who`, who may see the request, cannot answer it. `user` is the one that it was made for."""
    actor = who.caller.actor
    # An agent that the operator started has a run token, and never the command line.
    if actor.id == request.requester and not who.is_operator:
        return Forbidden("the credential that asked cannot answer", code="self_approval")
    if request.kind is Kind.REVIEW and (user in who.names or _same_user(actor.user, request.person)):
        return Forbidden("a review needs someone other than the user who asked", code="self_approval")
    return closed(request, now)


def closed(request: Request, now: int) -> Conflict | None:
    status = request.status_at(now)
    if status is Status.EXPIRED:
        return Conflict("this request has expired", code="approval_expired", hint="the agent can ask again")
    return None if status is Status.PENDING else Conflict(f"this request is {status}", code="already_decided")


def has_answered(who: Person, answers: Iterable[Answer]) -> bool:
    """One person has one voice however many keys they hold, and so has one key however many it names."""
    actor = who.caller.actor
    return any(given.actor.id == actor.id or _same_user(given.actor.user, actor.user) for given in answers)


def counting(connection: Connection, request: Request) -> tuple[Answer, ...]:
    """Its answers, less those given with a key that has since been revoked, stopped or has expired."""
    if not request.answers:
        return ()
    stopped = {s.target for s in switches.listing(connection, request.tenant) if s.kind is switches.Kind.KEY}

    def counts(credential: str) -> bool:
        if not credential.startswith("key_"):
            return True
        return (
            credential not in stopped and keys.get(connection, request.tenant, credential).status == "active"
        )

    return tuple(answer for answer in request.answers if counts(answer.actor.id))


def _same_user(one: str | None, other: str | None) -> bool:
    return one is not None and one == other
