"""The pipeline's side of a request. All of it runs in the transaction that commits a call's intent."""

from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import bindparam, func, select

from tallygate.approvals import records, rights
from tallygate.approvals.notices import Event, Notices
from tallygate.approvals.package import Binding, Dossier, Package
from tallygate.approvals.records import OPEN, Kind, Request, Status
from tallygate.approvals.tables import approvals
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock, jsonio
from tallygate.core.callers import GATEWAY, Caller
from tallygate.core.decisions import Decision, Verdict
from tallygate.core.ids import new_id
from tallygate.store import Payloads, Prepared, Secrets, Transaction

#: Across all its runs, since a key can begin as many as it likes.
MAX_PENDING_PER_CREDENTIAL = 2000

_c = approvals.c
_SPENT = Prepared(
    select(_c.operation)
    .where(_c.tenant == bindparam("tenant"), _c.binding == bindparam("binding"), _c.operation.is_not(None))
    .order_by(_c.id.desc())
)


class Standing(NamedTuple):
    status: Literal["granted", "pending", "rejected", "too_many"]
    #: Empty for `too_many`.
    id: str
    kind: Kind


class Asking:
    def __init__(self, secrets: Secrets, payloads: Payloads, notices: Notices) -> None:
        self._secrets = secrets
        self._payloads = payloads
        self._notices = notices

    def consult(
        self,
        tx: Transaction,
        caller: Caller,
        settings: TenantSettings,
        binding: Binding,
        package: Package,
        decision: Decision,
        quorum: int = 1,
    ) -> Standing:
        """Finds this call's request, or opens one. `quorum` applies to a review."""
        kind = Kind.CONFIRMATION if decision.verdict is Verdict.CONFIRM else Kind.REVIEW
        quorum = quorum if kind is Kind.REVIEW else 1
        bound = self._bound(caller, binding)
        in_force = (_c.status.in_((*OPEN, Status.REJECTED)), _c.expires_at > tx.now)
        for request in records.newest(tx.connection, _c.tenant == tx.tenant, _c.binding == bound, *in_force):
            if request.status is Status.REJECTED:
                return Standing("rejected", request.id, request.kind)
            if request.kind in (kind, Kind.REVIEW) and request.quorum >= quorum:
                granted = request.status is Status.GRANTED and self._grant_holds(tx, request)
                return Standing("granted" if granted else "pending", request.id, request.kind)
            records.record(tx, GATEWAY, "replace", records.change(tx, request, status=Status.REPLACED))
        if self._has_too_many(tx, caller, settings.approvals.max_pending):
            return Standing("too_many", "", kind)
        request = self._open(tx, caller, settings, Dossier(binding, package, caller.user), kind, quorum)
        return Standing("pending", request.id, kind)

    def spend(self, tx: Transaction, request_id: str, operation_id: str) -> bool:
        """Always true after `consult` said granted in the same transaction, and never true twice."""
        request = records.get(tx.connection, tx.tenant, request_id)
        if request.status_at(tx.now) is not Status.GRANTED or not self._grant_holds(tx, request):
            return False
        spent = records.change(tx, request, status=Status.SPENT, operation=operation_id)
        approvers = [answer.actor for answer in request.answers]
        records.record(tx, request.actor, "spend", spent, operation=operation_id, approvers=approvers)
        return True

    def restore(self, tx: Transaction, request_id: str) -> None:
        """For a call that never left. Its expiry stays, and a newer request for the call comes first."""
        request = records.get(tx.connection, tx.tenant, request_id)
        if request.status is Status.SPENT:
            newer = records.newest(
                tx.connection, _c.tenant == tx.tenant, _c.binding == request.binding, _c.id > request.id
            )
            restored = records.change(
                tx, request, status=Status.REPLACED if newer else Status.GRANTED, operation=None
            )
            records.record(tx, GATEWAY, "restore", restored, operation=request.operation)

    def spent_on(self, tx: Transaction, caller: Caller, binding: Binding) -> str | None:
        """The operation that this call's latest approval was spent on, however long ago."""
        found = tx.run(_SPENT, {"tenant": tx.tenant, "binding": self._bound(caller, binding)}).fetchall()
        return str(found[0][0]) if found else None

    def _grant_holds(self, tx: Transaction, request: Request) -> bool:
        """One that has lost its quorum goes back to waiting."""
        answers = rights.counting(tx.connection, request)
        if len(answers) >= request.quorum:
            return True
        reopened = records.change(tx, request, status=Status.PENDING, answers=answers)
        records.record(tx, GATEWAY, "reopen", reopened)
        self._notices.queue(tx, reopened, Event.REQUESTED)
        return False

    def _has_too_many(self, tx: Transaction, caller: Caller, limit: int) -> bool:
        query = select(func.count(), func.count().filter(_c.asker == self._asker(caller))).where(
            _c.tenant == tx.tenant,
            _c.status == Status.PENDING,
            _c.expires_at > tx.now,
            _c.requester == caller.actor.id,
        )
        of_credential, of_asker = tx.connection.execute(query).one()
        return bool(of_asker >= limit or of_credential >= MAX_PENDING_PER_CREDENTIAL)

    def _open(
        self,
        tx: Transaction,
        caller: Caller,
        settings: TenantSettings,
        dossier: Dossier,
        kind: Kind,
        quorum: int,
    ) -> Request:
        binding, asker = dossier.binding, self._asker(caller)
        matter = self._hash(caller, binding.server, binding.tool, binding.resource_id or asker)
        earlier = records.newest(tx.connection, _c.tenant == tx.tenant, _c.matter == matter)
        lifetime = round(settings.approvals.expiry_seconds * clock.SECOND)
        days = settings.keep_days + lifetime // clock.DAY
        request = Request(
            id=_id_after(earlier[0].id if earlier else ""),
            tenant=tx.tenant,
            binding=self._bound(caller, binding),
            matter=matter,
            asker=asker,
            kind=kind,
            quorum=quorum,
            requester=caller.actor.id,
            person=caller.actor.user,
            actor=caller.actor,
            run=caller.run,
            tool=f"{binding.server}/{binding.tool}",
            payload=self._payloads.put(tx, msgspec.json.encode(dossier), days=days, person=caller.actor.user),
            earlier=earlier[0].id if earlier else None,
            created_at=tx.now,
            expires_at=tx.now + lifetime,
            kept_until=tx.now + days * clock.DAY,
        )
        records.add(tx, request)
        detail = {
            "quorum": quorum,
            "risks": [risk.code for risk in dossier.package.risks],
            "binding": request.binding,
            "policy": binding.policy_version,
            "payload": request.payload,
            "expires": clock.iso(request.expires_at),
        }
        records.record(tx, caller.actor, "request", request, **detail)
        self._notices.queue(tx, request, Event.REQUESTED)
        return request

    def _bound(self, caller: Caller, binding: Binding) -> str:
        return self._hash(caller, binding, caller.actor.id, caller.user, caller.agent, caller.run)

    def _asker(self, caller: Caller) -> str:
        return self._hash(caller, caller.run or (caller.actor.id, caller.user))

    def _hash(self, caller: Caller, *parts: object) -> str:
        return self._secrets.fingerprint(caller.tenant, jsonio.encode(("approval", *parts)))


def _id_after(earlier: str) -> str:
    """Ids of one millisecond, or from replicas whose clocks differ, would not show which came last."""
    fresh = new_id("apr")
    return fresh if fresh > earlier else f"apr_{int(earlier.removeprefix('apr_'), 16) + 1:029x}"
