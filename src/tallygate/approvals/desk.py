"""Where people see requests and answer them. The API, the page and the command line all come here."""

import msgspec
from sqlalchemy import ColumnElement, Connection, false

from tallygate import switches
from tallygate.approvals import records, rights, views
from tallygate.approvals.notices import Event, Notices
from tallygate.approvals.package import Dossier
from tallygate.approvals.records import OPEN, Answer, Kind, Request, Status
from tallygate.approvals.rights import Person
from tallygate.approvals.tables import approvals
from tallygate.approvals.views import Approval, Choice, Earlier, Given
from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Conflict, Refusal, TooLarge
from tallygate.identity import tenants
from tallygate.runs import records as runs
from tallygate.store import Payloads, Transaction

MAX_REASON_LENGTH = 2000
#: A page of a list ends early once its requests take more than this.
PAGE_BYTES = 8 * 2**20

_c = approvals.c


class Desk:
    def __init__(self, payloads: Payloads, notices: Notices) -> None:
        self._payloads = payloads
        self._notices = notices

    def page(
        self, connection: Connection, caller: Caller, status: Status | None, before: str | None, limit: int
    ) -> tuple[list[Approval], str | None]:
        """Newest first, and the `before` of the next page."""
        who = rights.person(connection, caller)
        conditions = [_c.tenant == caller.tenant]
        if status is not None:
            conditions.append(_having(status, clock.now()))
        if before is not None:
            conditions.append(_c.id < before)
        if not who.reviews:
            own = _c.person == caller.actor.user if caller.actor.user else false()
            conditions += [own, _c.kind == Kind.CONFIRMATION]
        shown: list[Approval] = []
        size = 0
        for request in records.newest(connection, *conditions, limit=limit + 1):
            if len(shown) == limit or size > PAGE_BYTES:
                return shown, shown[-1].id
            shown.append(self._view(connection, who, request))
            size += len(jsonio.encode(shown[-1]))
        return shown, None

    def show(self, connection: Connection, caller: Caller, request_id: str) -> Approval:
        return self._view(connection, *_find(connection, caller, request_id))

    def answer(
        self, tx: Transaction, caller: Caller, request_id: str, choice: Choice, reason: str | None = None
    ) -> None:
        if len(reason or "") > MAX_REASON_LENGTH:
            raise TooLarge(f"a reason may have at most {MAX_REASON_LENGTH:,} characters")
        who, request = _find(tx.connection, caller, request_id)
        dossier = self.dossier(tx.connection, request)
        if refusal := _objection(tx.connection, who, request, dossier, choice):
            raise refusal
        self.enter(tx, caller, request, choice, reason)

    def enter(
        self, tx: Transaction, caller: Caller, request: Request, choice: Choice, reason: str | None
    ) -> Request:
        """Stores an answer that `caller` has been found entitled to give. One rejection decides."""
        settings, approves = tenants.get(tx.connection, tx.tenant).settings, choice == "approve"
        if approves and (refusal := _queue_stopped(tx.connection, tx.tenant)):
            raise refusal
        said = jsonio.encode((caller.user, reason or None))
        payload = self._payloads.put(tx, said, days=settings.keep_days, person=caller.actor.user)
        answers = (*rights.counting(tx.connection, request), Answer(caller.actor, approves, tx.now, payload))
        if not approves:
            until = tx.now + round(settings.approvals.rejection_seconds * clock.SECOND)
            request = records.change(tx, request, answers=answers, status=Status.REJECTED, expires_at=until)
        else:
            status = Status.GRANTED if len(answers) >= request.quorum else Status.PENDING
            request = records.change(tx, request, answers=answers, status=status)
        records.record(tx, caller.actor, choice, request, payload=payload)
        if request.status is not Status.PENDING:
            self._notices.queue(tx, request, Event.GRANTED if approves else Event.REJECTED)
        return request

    def dossier(self, connection: Connection, request: Request) -> Dossier | None:
        stored = self._payloads.get(connection, request.tenant, request.payload)
        return None if stored is None else msgspec.json.decode(stored, type=Dossier)

    def _view(self, connection: Connection, who: Person, request: Request) -> Approval:
        dossier = self.dossier(connection, request)
        choices: tuple[Choice, ...] = ("approve", "reject")
        objections = {choice: _objection(connection, who, request, dossier, choice) for choice in choices}
        return Approval(
            id=request.id,
            tenant=request.tenant,
            kind=request.kind,
            status=request.status_at(clock.now()),
            tool=request.tool,
            requester=request.requester,
            agent=request.actor.agent,
            run=request.run,
            quorum=request.quorum,
            answers=[self._given(connection, request.tenant, answer) for answer in request.answers],
            decisions=[choice for choice in choices if objections[choice] is None],
            cannot_decide=objections["approve"].message if objections["approve"] else None,
            earlier=self._earlier(connection, who, request, dossier) if dossier else None,
            operation=request.operation,
            created_at=clock.iso(request.created_at),
            expires_at=clock.iso(request.expires_at),
            **views.details(dossier),
        )

    def _given(self, connection: Connection, tenant: str, answer: Answer) -> Given:
        said = self._payloads.get(connection, tenant, answer.payload)
        user, reason = jsonio.parse(said) if said else (None, None)
        choice: Choice = "approve" if answer.approves else "reject"
        return Given(choice, answer.actor.id, user, reason, clock.iso(answer.time))

    def _earlier(self, connection: Connection, who: Person, request: Request, now: Dossier) -> Earlier | None:
        earlier = records.find(connection, request.tenant, request.earlier) if request.earlier else None
        if earlier is None or not who.may_see(earlier):
            return None
        then = self.dossier(connection, earlier)
        return (
            Earlier(earlier.id, earlier.status_at(clock.now()), views.differences(then, now))
            if then
            else None
        )


def _find(connection: Connection, caller: Caller, request_id: str) -> tuple[Person, Request]:
    who, request = rights.person(connection, caller), records.get(connection, caller.tenant, request_id)
    if not who.may_see(request):
        raise records.missing()
    return who, request


def _objection(
    connection: Connection, who: Person, request: Request, dossier: Dossier | None, choice: Choice
) -> Refusal | None:
    refusal = rights.objection(who, request, dossier.user if dossier else None, clock.now())
    if refusal or choice == "reject":
        return refusal
    if dossier is None:
        return Conflict("this request's details have been erased", code="approval_erased")
    run = runs.find(connection, request.tenant, request.run) if request.run else None
    if run and run.is_over(clock.now()):
        return Conflict("the run that asked has ended, so the call cannot be made", code="run_ended")
    if rights.has_answered(who, rights.counting(connection, request)):
        return Conflict("you have approved this already, and it needs someone else", code="already_answered")
    return _queue_stopped(connection, request.tenant)


def _queue_stopped(connection: Connection, tenant: str) -> Refusal | None:
    return switches.read(connection, tenant).refusal(switches.Kind.QUEUE, switches.APPROVALS)


def _having(status: Status, now: int) -> ColumnElement[bool]:
    overdue = _c.status.in_(OPEN) & (_c.expires_at <= now)
    return (_c.status == status) | overdue if status is Status.EXPIRED else (_c.status == status) & ~overdue
