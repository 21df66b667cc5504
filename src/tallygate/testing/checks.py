"""The calls that every case gets, and what must come of them."""

import re
from typing import Any

from tallygate.testing.cases import ID, Case, Request, filled, merged
from tallygate.testing.targets import Reply, Target

_MAX_SHOWN = 500
_NOT_REACHED = "the case does not reach the owner's object"


class Breach(AssertionError):
    """The application let the wrong caller through, or a case shows nothing."""


def check(target: Target, case: Case) -> None:
    """The owner calls last: a case whose request works for nobody would otherwise pass."""
    owner, stranger = target.tenant(), target.tenant()
    trial = _Trial(target, case, owner)
    unwelcome = target.unwelcome(case, owner) if case.scope else {}
    before = target.state(owner)

    for who, (key, status) in unwelcome.items():
        trial.refuses(who, key, status)
    theirs = trial.as_stranger(stranger.key, {})
    trial.as_stranger(stranger.key, target.claims(owner))
    trial.require(target.state(owner) == before, "a caller who is not the owner changed the owner's data")
    trial.require(not case.intact or case.intact(owner), "a stranger changed the owner's object")
    trial.as_owner(theirs)


class _Trial:
    def __init__(self, target: Target, case: Case, owner: Any) -> None:
        self._target, self._case, self._owner = target, case, owner
        self._real = str(case.make(owner)) if case.make else ""
        self._missing = target.missing(self._real)
        self._request = case.request_of(owner)
        self._names_object = filled(self._request, "") != self._request
        self.require(self._real or not self._names_object, "the request takes an id, and no object is made")

    def require(self, holds: object, problem: str, *replies: Reply) -> None:
        __tracebackhide__ = True
        if not holds:
            shown = (f"\n  {r.status} {r.body[:_MAX_SHOWN]!r} {dict(r.headers)}" for r in replies)
            raise Breach(f"{self._case.route}: {problem}{''.join(shown)}")

    def refuses(self, who: str, key: str | None, status: int) -> None:
        reply = self._send(key, self._real)
        self.require(reply.status == status, f"a caller with {who} is not refused with {status}", reply)
        if key is None:
            self._shows_nothing(reply, f"a caller with {who}")
        if self._case.method == "GET":
            head = self._send(key, self._real, method="HEAD")
            self.require(head.status in (status, 404, 405), f"HEAD lets in {who}", head)

    def as_stranger(self, key: str, claims: Request) -> Reply:
        theirs = self._send(key, self._real, claims)
        self.require(theirs.status < 500, "a stranger's call breaks the application", theirs)
        if self._names_object:
            unknown = self._send(key, self._missing, claims)
            alike = self._without_ids(theirs) == self._without_ids(unknown)
            self.require(alike, "a stranger can tell that the id exists", theirs, unknown)
        self._shows_nothing(theirs, "a stranger")
        return theirs

    def as_owner(self, theirs: Reply) -> None:
        case = self._case
        own = self._send(self._target.rightful_key(case, self._owner), self._real)
        served = own.status == case.status if case.status else own.status < 400
        self.require(served and case.shows.encode() in own.body, "the owner is not served", own)
        if case.make and case.scope and not case.intact:
            if self._names_object:
                self.require(self._without_ids(own) != self._without_ids(theirs), _NOT_REACHED, own)
            else:
                self.require(_finder(self._real).search(own.body), _NOT_REACHED, own)

    def _shows_nothing(self, reply: Reply, who: str) -> None:
        """What the request named may be said back."""
        asked = repr(filled(self._request, self._real))
        name = self._owner.name
        unsaid = ("" if name in asked else name, "" if self._names_object else self._real)
        for secret in filter(None, unsaid):
            # Headers are full of small numbers.
            text = reply.body if secret.isdecimal() else _flat(reply)
            self.require(not _finder(secret).search(text), f"{who} is shown the owner's object", reply)

    def _send(self, key: str | None, object_id: str, more: Request | None = None, method: str = "") -> Reply:
        request = merged(filled(self._request, object_id), more or {})
        return self._target.send(self._case, method or self._case.method, key, request)

    def _without_ids(self, reply: Reply) -> tuple[int, bytes]:
        """Both ids go from every reply, since a short one may stand there by chance."""
        return reply.status, _finder(self._real, self._missing).sub(ID.encode(), _flat(reply))


def _flat(reply: Reply) -> bytes:
    return repr(sorted(reply.headers.items())).encode() + reply.body


def _finder(*texts: str) -> re.Pattern[bytes]:
    """A number counts only as a whole word."""
    patterns = (rf"\b{text}\b" if text.isdecimal() else re.escape(text) for text in texts)
    return re.compile("|".join(patterns).encode())
