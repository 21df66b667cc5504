"""Observe mode at each door, and what it never waives."""

from functools import partial

import pytest

from tallygate import observing
from tallygate.config.contracts import Contract
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tests.actions.bank import ORDER, REVIEWED, Bank, status
from tests.local.shop import Shop
from tests.support.gateway import bearer
from tests.support.policy import set_policy
from tests.support.provider import Call
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture
def bank(gateway, host):
    return partial(Bank, gateway, host)


def observe(gateway, tenant):
    return gateway.cli("observe", "start", tenant, "--until", "7d", "--reason", "moving in")


def test_a_held_call_runs_marked_and_recorded_until_it_is_stopped(gateway, bank):
    ours, theirs = bank(REVIEWED), bank(REVIEWED)
    name = ours.team.name
    until = observe(gateway, name)["until"]
    mark = ours.call()["_meta"]["tallygate/observe"]
    assert (mark["until"], mark["would"], len(ours.ledger)) == (until, "require_human", 1)
    assert "approval_required" in gateway.events(name, "tool.intent")[0]["detail"]["would_reasons"]
    assert status(theirs.call()) == "needs_human: approval_required"
    assert gateway.http.get("/observe", headers=bearer(gateway.key(name, "admin"))).json()["observing"]

    assert not gateway.cli("observe", "stop", name)["observing"]
    assert status(ours.call(amount=21)) == "needs_human: approval_required"
    assert [len(gateway.events(name, f"observe.{what}")) for what in ("start", "stop")] == [1, 1]


def test_enforcement_returns_by_itself(gateway, bank):
    ours = bank(REVIEWED)
    with gateway.installation.database.transaction(ours.team.name) as tx:
        observing.start(tx, COMMAND_LINE, tx.now + clock.SECOND // 2, "")
    eventually(lambda: status(ours.call()) == "needs_human: approval_required")
    assert not gateway.cli("observe", "status", ours.team.name)["observing"]


@pytest.mark.long
def test_owners_amounts_once_and_switches_still_hold(gateway, bank):
    limits = {"resource": ORDER, "once": ["order_id"], "amount": {"argument": "amount", "max": 100}}
    ours = bank(REVIEWED | limits)
    name = ours.team.name
    observe(gateway, name)
    assert status(ours.call("8")).startswith("denied")
    assert status(ours.call(amount=101)).startswith("denied")
    for switch, outcome in (("human-only", "needs_human: human_only"), ("read-only", "denied")):
        gateway.cli("stop", switch, "--tenant", name, "--reason", "drill")
        assert status(ours.call()).startswith(outcome)
        gateway.cli("resume", switch, "--tenant", name)
    assert [status(ours.call(amount=amount)) for amount in (20, 30)] == ["ok", "denied: idempotency_conflict"]
    assert len(ours.ledger) == 1


def test_a_model_call_that_the_policy_denies_passes_but_not_one_over_budget(gateway):
    name, broke = gateway.tenant(), gateway.tenant(monthly_budget=0)
    rule = '@reason("no_models") forbid (principal, action == Action::"call_model", resource);'
    set_policy(gateway, name, rule)

    def call(tenant):
        body = {"model": "openai/any", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
        return gateway.http.post("/v1/chat/completions", json=body, headers=bearer(gateway.key(tenant)))

    assert (call(name).status_code, "x-tallygate-observe-until" in call(name).headers) == (403, False)
    until = observe(gateway, name)["until"]
    observe(gateway, broke)
    passed = call(name)
    assert (passed.status_code, passed.headers["x-tallygate-observe-until"]) == (200, until)
    assert call(broke).status_code == 429
    [seen] = gateway.cli("observe", "report", name)["items"]
    assert (seen["name"], seen["would_deny"], seen["reasons"]) == ("openai/any", 1, {"no_models": 1})


def test_local_calls_pass_and_become_drafts(gateway, upstream):
    shop = Shop(gateway, upstream)
    observe(gateway, shop.name)
    for to in ["ops@acme.example"] * 3 + ["eve@else.example"]:
        calls = [Call("send", {"to": to}), Call("delete_file", {"path": "/tmp/a"})]
        assert shop.propose(*calls).calls == ["send", "delete_file"]
    report = gateway.cli("observe", "report", shop.name)
    assert (report["items"][0]["name"], report["items"][0]["would_hold"]) == ("local/send", 4)
    drafts = {name: Contract(**draft) for name, draft in report["contracts"]["local_tools"].items()}
    assert drafts["send"].allow == ["ops@acme.example"]
    assert (drafts["delete_file"].effect, drafts["delete_file"].allow) == ("irreversible", [])


@pytest.mark.long
def test_a_hub_tool_with_no_contract_gets_a_draft_and_doctor_warns(gateway, bank):
    ours = bank(REVIEWED)
    del ours.spec["tools"]["refund"]
    ours.team.declare({"bank": ours.spec})
    observe(gateway, ours.team.name)
    assert status(ours.call()) == "ok"
    shown = gateway.run("observe", "report", ours.team.name).stdout
    assert all(part in shown for part in ("OBSERVING", "tainted_write 1", "effect: irreversible"))
    assert gateway.doctor()["enforcement"]["status"] == "warn"


@pytest.mark.parametrize("until", ["91d", "2020-01-01", "soon"])
def test_a_window_needs_a_near_end(gateway, until):
    name = gateway.tenant()
    done = gateway.run("observe", "start", name, "--until", until)
    assert (done.returncode, done.stderr[:6], gateway.events(name, "observe.start")) == (1, "error:", [])
