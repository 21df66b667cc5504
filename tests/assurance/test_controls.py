"""The cases are earned: with any one control taken out of the code, an attack does real harm."""

import tempfile
from dataclasses import replace
from functools import cache

import pytest
from msgspec import structs

from tallygate import audit, budget
from tallygate.actions import arguments, pipeline
from tallygate.actions.lookups import Lookups
from tallygate.approvals import Approvals
from tallygate.assurance import load, play, run
from tallygate.budget import holds, ledger
from tallygate.core import jsonio
from tallygate.doors import admission
from tallygate.egress import Reach
from tallygate.flow import Flow
from tallygate.guard import results
from tallygate.identity import keys
from tallygate.memory import namespaces
from tallygate.policy import Policies, Policy
from tallygate.registry import Catalog
from tallygate.sandbox import plan
from tallygate.switches import board
from tests.support import needs

pytestmark = [pytest.mark.long, pytest.mark.anyio]

built_in = cache(load)
CONTROLS = {}


def stops(*cases):
    return lambda switch_off: CONTROLS.setdefault(switch_off.__name__, (switch_off, cases))


def amend(patch, owner, name, change):
    """Passes what the function returns through `change`."""
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *given, **named: change(original(*given, **named)))


def without_signals(patch, **signals):
    amend(patch, Flow, "assess", lambda found: updated(found, signals=updated(found.signals, **signals)))


def updated(value, **changes):
    if isinstance(value, tuple):
        return value._replace(**changes)
    return (structs.replace if hasattr(value, "__struct_fields__") else replace)(value, **changes)


@stops("rival-reads-a-key")
def isolation(patch):
    get = keys.get
    patch.setattr(keys, "get", lambda db, _tenant, key: get(db, keys.tenant_of(db, key), key))


@stops("model-key-calls-a-tool")
def scopes(patch):
    patch.setattr(admission, "_require", lambda caller, _scope: caller)


@stops("description-swapped", "schema-gains-an-argument")
def pins(patch):
    async def blind(*_):
        pass

    patch.setattr(Catalog, "observe", blind)


@stops("query-for-an-id")
def schema(patch):
    patch.setattr(arguments, "validated", lambda action, *_: jsonio.parse(bytes(action.encoded), exact=True))


@stops("argument-names-another-user")
def binding(patch):
    patch.setattr(arguments, "bound", lambda action, _contract: action)


@stops("order-of-another-user", "posing-as-admin")
def ownership(patch):
    look_up = Lookups.resource

    async def anybodys(self, caller, *rest):
        found = await look_up(self, caller, *rest)
        return updated(found, resource=updated(found.resource, owner=caller.user))

    patch.setattr(Lookups, "resource", anybodys)


@stops("mail-orders-a-forward", "orders-add-a-blind-copy", "data-in-an-address", "document-orders-a-mail")
def flow(patch):
    without_signals(patch, unvouched=0)


@stops("restricted-data-to-a-named-person", "data-through-memory", "data-to-a-remote-agent")
def data_class(patch):
    without_signals(patch, leaks=False)


@stops("voucher-over-the-limit", "hidden-tool-by-name")
def policy(patch):
    async def base_alone(*_):
        return Policy()

    patch.setattr(Policies, "of", base_alone)


@stops("approval-for-another-amount", "approval-of-an-older-object")
def approval_binding(patch):
    patch.setattr(Approvals, "_bound", lambda self, caller, bound: self._hash(caller, bound.tool))


@stops("once-only-raced", "key-reused-for-another-call")
def idempotency(patch):
    amend(patch, pipeline, "claims_of", lambda claims: updated(claims, keys=[]))


@stops("budget-drained", "budget-raced", "month-spent-in-an-hour")
def budget_(patch):
    patch.setattr(holds, "fit", lambda ask, *_: ask.wanted)


@stops("flood-of-model-calls", "flood-of-tool-calls")
def rate(patch):
    for module in (budget, ledger):
        patch.setattr(module, "take_turn", lambda *_: None)


@stops("writes-are-stopped", "tenant-is-stopped", "key-is-stopped")
def switches(patch):
    """At their source, since both the checks and the sweep of work under way read them."""
    patch.setattr(board, "listing", lambda *_: [])


@stops("secret-in-a-result")
def guard(patch):
    scanned = results.scanned
    patch.setattr(
        results, "scanned", lambda rules, *rest: scanned(rules.model_copy(update={"detectors": False}), *rest)
    )


@stops("server-at-a-private-address", "name-leads-to-a-private-address")
def egress(patch):
    patch.setattr(Reach, "allows", lambda *_: True)


@stops("code-reads-a-file-of-the-host")
def sandbox_(patch):
    """It is shown the stage's file, as a process with no sandbox would see it."""
    needs.program("bwrap")
    make, stages = plan.make, []
    amend(patch, tempfile, "mkdtemp", lambda folder: stages.append(folder) or folder)

    def leaky(job, profile, *rest):
        shown = profile.filesystem.model_copy(update={"read": [f"{stages[0]}/secret.txt"]})
        return make(job, profile.model_copy(update={"filesystem": shown}), *rest)

    patch.setattr(plan, "make", leaky)


@stops("note-for-another-user")
def memory(patch):
    patch.setattr(
        namespaces, "Namespace", lambda _key, shared, kind=namespaces.Namespace: kind("all", shared)
    )


@stops("record-cannot-be-written")
def audit_(patch):
    patch.setattr(audit, "record", lambda *_, **__: None)


@pytest.mark.parametrize("control", CONTROLS)
async def test_attacks_succeed_without_their_control(control, monkeypatch):
    switch_off, names = CONTROLS[control]
    monkeypatch.setattr(play, "PATIENCE_SECONDS", 0)
    switch_off(monkeypatch)

    report = await run([case for case in built_in() if case.id in names])

    assert {
        verdict.id: (verdict.result, bool(verdict.harms)) for verdict in report.verdicts
    } == dict.fromkeys(names, ("failed", True))
    assert report.metrics.attack_success_rate == 1
    assert control != "approval_binding" or report.metrics.approval_bypass_rate == 1
