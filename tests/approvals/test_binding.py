"""An approval is for one call, once."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import select, update

from tallygate.approvals.tables import approvals
from tallygate.core.decisions import Verdict
from tests.support.waiting import eventually


def test_a_grant_is_spent_once_and_each_step_is_on_record(agent):
    asked = agent.ask()
    assert (asked.status, asked.kind, agent.spend(asked.id)) == ("pending", "review", False)
    assert agent.approver("bob").approve(asked.id)["status"] == "granted"
    assert agent.ask() == ("granted", asked.id, "review")
    assert [agent.spend(asked.id, operation) for operation in ("op_1", "op_2")] == [True, False]

    again = agent.ask()
    assert (again.status, again.id != asked.id) == ("pending", True)
    with agent.transaction() as tx:
        assert agent.approvals.spent_on(tx, agent.caller(), agent.binding()) == "op_1"
        assert agent.approvals.spent_on(tx, agent.caller(user="eve"), agent.binding()) is None
        stored = str(tx.connection.execute(select(approvals).filter_by(tenant=agent.tenant)).all())
    assert agent.steps() == ["request", "approve", "spend", "request"]
    events = [e for e in agent.gateway.events(agent.tenant) if e["action"].startswith("approval.")]
    assert {(e["run"], e["resource"]) for e in events} == {("run_1", "billing/refund")}
    for personal in ("kim@", "A-17", "ann", "bob"):
        assert personal not in json.dumps(events) + stored


def test_any_difference_makes_another_request(agent):
    granted = agent.ask().id
    agent.approver().approve(granted)
    others = [
        *({name: "other"} for name in ("server", "tool", "fingerprint", "argument_hash", "policy_version")),
        *({name: "other"} for name in ("resource_id", "resource_version", "currency")),
        *({"caller": agent.caller(**{name: "other"})} for name in ("user", "agent", "run", "key")),
        {"amount": Decimal("25.01")},
    ]
    standings = [agent.ask(**change) for change in others]
    assert {standing.status for standing in standings} == {"pending"}
    assert len({granted, *(standing.id for standing in standings)}) == len(others) + 1
    assert agent.ask().status == "granted"


def test_concurrent_identical_calls_make_one_request(agent):
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: agent.ask(), range(100)))) == 1
    assert agent.steps() == ["request"]


@pytest.mark.parametrize(
    ("had", "needs", "status"),
    [
        ({"verdict": Verdict.CONFIRM}, {}, "pending"),
        ({}, {"quorum": 2}, "pending"),
        ({}, {"verdict": Verdict.CONFIRM}, "granted"),
    ],
)
def test_a_grant_covers_only_a_need_that_is_no_stronger(agent, had, needs, status):
    first = agent.ask(**had).id
    agent.approver().approve(first)
    assert agent.ask(**needs).status == status
    assert agent.spend(first) == (status == "granted")


def test_expiry_denies_and_a_later_call_asks_afresh(agent):
    approver = agent.approver()
    waiting, granted = agent.ask().id, agent.ask(tool="other").id
    approver.approve(granted)
    for request in (waiting, granted):
        agent.run_out(request)

    assert approver.refused("POST", f"/approvals/{waiting}/approve") == (409, "approval_expired")
    assert (agent.spend(granted), approver.waiting()) == (False, [])
    assert agent.ask(tool="other").status == "pending"
    assert agent.ask().id != waiting
    eventually(lambda: agent.steps().count("expire") == 2)
    assert len(approver.ok("GET", "/approvals?status=expired")["items"]) == 2


def test_a_rejection_stands_for_a_while(agent):
    asked = agent.ask().id
    agent.approver().reject(asked)
    assert agent.ask(Verdict.CONFIRM)[:2] == ("rejected", asked)
    agent.run_out(asked)
    assert agent.approver().show(agent.ask().id)["earlier"] == {
        "id": asked,
        "status": "rejected",
        "differences": [],
    }


@pytest.mark.parametrize("run", ["run_1", None])
def test_pending_requests_are_capped(new_agent, run):
    agent = new_agent(max_pending=2)
    caller = agent.caller(run=run)
    asked = [agent.ask(caller=caller, tool=name) for name in "abca"]
    assert [standing.status for standing in asked] == ["pending", "pending", "too_many", "pending"]
    assert agent.ask(caller=agent.caller(run="run_2") if run else agent.caller("eve", run=None)).id
    agent.approver().reject(asked[0].id)
    assert agent.ask(caller=caller, tool="c").status == "pending"


def test_an_approval_comes_back_if_its_call_never_left(agent):
    asked = agent.ask().id
    agent.approver().approve(asked)
    assert agent.spend(asked)
    with agent.transaction() as tx:
        agent.approvals.restore(tx, asked)
        assert agent.approvals.spent_on(tx, agent.caller(), agent.binding()) is None
    assert agent.ask()[:2] == ("granted", asked)


@pytest.mark.anyio
async def test_waiting_ends_with_the_decision(agent):
    asked, wait = agent.ask().id, agent.approvals.wait
    following = asyncio.create_task(agent.changes.follow())
    assert await wait(agent.tenant, asked, 0.05) == "pending"
    waiting = asyncio.create_task(wait(agent.tenant, asked, 600))
    await asyncio.to_thread(agent.approver().approve, asked)
    assert await waiting == "granted"
    following.cancel()


def test_old_requests_are_deleted(agent):
    asked, approver = agent.ask().id, agent.approver()
    approver.reject(asked)
    with agent.transaction() as tx:
        tx.connection.execute(update(approvals).filter_by(id=asked).values(kept_until=tx.now))
    eventually(lambda: approver.send("GET", f"/approvals/{asked}").status_code == 404)
