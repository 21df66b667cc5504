"""Plays the pipeline's part against a served gateway's store."""

import asyncio
from decimal import Decimal

from msgspec.structs import replace
from sqlalchemy import update

from tallygate.approvals import Approvals, Binding, Notices, describe
from tallygate.approvals.tables import approvals
from tallygate.config.contracts import Contract
from tallygate.core import jsonio
from tallygate.core.callers import Caller, Scope
from tallygate.core.decisions import Decision, Origin, Resource, Verdict
from tallygate.identity import tenants
from tallygate.identity.principals import acting
from tallygate.store import Changes, Payloads
from tests.support.admin import Api

REFUND = Contract(
    effect="irreversible",
    title="Refund {amount} to order {order}",
    targets=["to"],
    amount={"argument": "amount", "currency": "EUR"},
)
ARGUMENTS = {"order": "A-17", "amount": 25, "to": "kim@shop.example"}


class Agent:
    """An agent of one tenant that works for the user ann, and holds every scope."""

    def __init__(self, gateway, tenant):
        self.gateway, self.tenant, self.installation = gateway, tenant, gateway.installation
        database, secrets, vault = (
            self.installation.database,
            self.installation.secrets,
            self.installation.vault,
        )
        self.changes = Changes(database)
        self.approvals = Approvals(
            self.changes, secrets, Payloads(database, vault), Notices(secrets, vault), self._url
        )
        self.key = gateway.new_key(tenant, *Scope, users=["*"])
        self.api = Api(gateway, self.key.key)

    async def _url(self):
        return self.gateway.url

    def caller(self, user="ann", agent="helper", run="run_1", key=None):
        key = key or self.key.id
        base = Caller(tenant=self.tenant, actor=None, scopes=frozenset(), credential=key, key=key, run=run)
        return acting(self.installation.secrets, base, user, agent)

    def binding(self, arguments=ARGUMENTS, **changes):
        usual = Binding(
            server="billing",
            tool="refund",
            fingerprint="f1",
            argument_hash=jsonio.canonical(arguments).hex()[:4000],
            policy_version="p1",
            resource_id="A-17",
            resource_version="1",
            amount=Decimal(25),
            currency="EUR",
        )
        return replace(usual, **changes)

    def ask(self, verdict=Verdict.HUMAN, *, quorum=1, caller=None, arguments=None, **binding):
        arguments = ARGUMENTS | (arguments or {})
        decision = Decision(verdict, ("unvouched_target",), "p1", 0)
        origins = [Origin("to", arguments["to"], False, "a result of mail/read")]
        package = describe(
            REFUND, {"name": "refund"}, arguments, Resource("A-17", state="paid"), origins, decision
        )
        with self.transaction() as tx:
            settings = tenants.get(tx.connection, self.tenant).settings
            bound = self.binding(arguments, **binding)
            return self.approvals.consult(
                tx, caller or self.caller(), settings, bound, package, decision, quorum
            )

    def spend(self, request_id, operation="op_1"):
        with self.transaction() as tx:
            return self.approvals.spend(tx, request_id, operation)

    def run_out(self, request_id):
        with self.transaction() as tx:
            tx.connection.execute(update(approvals).filter_by(id=request_id).values(expires_at=tx.now))

    def transaction(self):
        return self.installation.database.transaction(self.tenant)

    def approver(self, *users):
        new = self.gateway.new_key(self.tenant, "approve", users=list(users))
        return Approver(self.gateway, new)

    def steps(self):
        events = self.gateway.events(self.tenant)
        return [e["action"].removeprefix("approval.") for e in events if e["action"].startswith("approval.")]

    def in_client(self, request_id, accepted, caller=None):
        return asyncio.run(self.approvals.confirm_in_client(caller or self.caller(), request_id, accepted))


class Approver(Api):
    def __init__(self, gateway, new):
        super().__init__(gateway, new.key)
        self.id = new.id

    def approve(self, request_id, body=None):
        return self.ok("POST", f"/approvals/{request_id}/approve", body)

    def reject(self, request_id, body=None):
        return self.ok("POST", f"/approvals/{request_id}/reject", body)

    def show(self, request_id):
        return self.ok("GET", f"/approvals/{request_id}")

    def waiting(self):
        return [item["id"] for item in self.ok("GET", "/approvals")["items"]]
