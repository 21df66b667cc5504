"""Explaining, replaying and suggesting, over calls that went through a served gateway."""

from types import SimpleNamespace

import pytest

from tallygate.store import Payloads
from tests.support.admin import Api
from tests.support.gateway import bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam, refused, said

RULES = """// Refunds.
@bound("50") permit (principal, action, resource == Tool::"shop/refund");
@reason("too_much") forbid (principal, action, resource == Tool::"shop/refund") when { context.amount > 500 };
"""
CONTRACTS = {
    "find": {"effect": "read", "returns": "verified", "data_class": "confidential"},
    "refund": {"effect": "irreversible", "amount": "amount", "returns": "verified"},
}


async def find(call):
    return text({"found": True})


async def refund(call):
    return text({"refunded": call.arguments["amount"]})


@pytest.fixture
def shop(gateway, host):
    """A run with a model call, a read, three bounded refunds, an approved one and a denied one."""
    team = McpTeam(gateway, {"shop": {"url": host.add(Server(find, refund)), "tools": CONTRACTS}})
    admin = Api(gateway, gateway.key(team.name, "admin", "audit", "approve"))
    admin.ok("PUT", "/policy", {"text": RULES})
    harness = Api(gateway, gateway.key(team.name, "runs", "mcp", "gateway", users=["ann"], agents=["clerk"]))
    run = harness.ok("POST", "/runs", {"input": "Refund them.", "user": "ann", "agent": "clerk"})
    tools = [{"type": "function", "function": {"name": "refund", "parameters": {}}}]
    request = {
        "model": "openai/any",
        "messages": [{"role": "user", "content": "Refund them."}],
        "tools": tools,
    }
    gateway.http.post("/v1/chat/completions", json=request, headers=bearer(run["token"])).raise_for_status()

    wire = team.wire("/mcp/shop", key=run["token"])
    said(wire.call("find"))
    for amount in (10, 20.5, 50):
        said(wire.call("refund", amount=amount))
    approval = wire.call("refund", amount=80)["_meta"]["tallygate/outcome"]["approval_id"]
    admin.ok("POST", f"/approvals/{approval}/approve")
    said(wire.call("refund", amount=80))
    assert refused(wire.call("refund", amount=501)) == ("denied", "too_much")
    return SimpleNamespace(team=team, admin=admin, run=run["id"], approval=approval)


def test_a_decision_is_explained_by_the_rules_of_its_time(gateway, shop):
    seq = shop.team.events("tool.call")[-1]["seq"]
    shop.admin.ok("PUT", "/policy", {"text": ""})
    told = shop.admin.ok("GET", f"/policy/decisions/{seq}")
    assert (told["decision"], told["revision"], told["input"]["arguments"]) == ("deny", 1, {"amount": 501})
    assert ("policy.cedar", 3, "too_much") in [(r["file"], r["line"], r["reason"]) for r in told["rules"]]
    assert "// policy.cedar:3 matched" in gateway.run("policy", "explain", told["event"]).stdout
    approved = shop.admin.ok("GET", f"/policy/decisions/{shop.team.events('tool.call')[-2]['seq']}")
    assert (approved["outcome"], approved["approval"]) == ("ok", shop.approval)
    assert "irreversible" in [rule["reason"] for rule in approved["rules"] if rule["file"] == "base.cedar"]
    assert "does not cover this amount" in approved["note"]
    assert shop.admin.refused("GET", "/policy/decisions/99999") == (404, "not_found")

    installation = gateway.installation
    payloads = Payloads(installation.database, installation.vault)
    with installation.database.transaction(shop.team.name) as tx:
        payloads.erase(tx, shop.team.events("tool.call")[-1]["actor"]["user"])
    erased = shop.admin.ok("GET", f"/policy/decisions/{seq}")
    assert (erased["reasons"], erased["input"]) == (["too_much"], None)
    assert shop.admin.ok("POST", "/policy/replay", {"text": ""})["skipped"] == 8


def test_replay_and_suggest_change_nothing(gateway, shop):
    in_force = shop.admin.ok("GET", "/policy")
    same = shop.admin.ok("POST", "/policy/replay", {"text": RULES})
    assert (same["replayed"], same["changes"]) == (8, [])
    candidate = gateway.folder / "candidate.cedar"
    candidate.write_text(RULES.replace('"50"', '"20"').replace("500", "600"))
    changed = gateway.cli("policy", "replay", shop.team.name, candidate)
    assert (changed["stricter"], changed["looser"]) == (2, 1)

    drafted = gateway.run("policy", "suggest", shop.team.name).stdout
    assert 'resource in [Tool::"shop/find", Tool::"shop/refund"]' in drafted
    assert '@bound("80")' in drafted
    with_draft = shop.admin.ok("POST", "/policy/replay", {"text": drafted})
    assert with_draft["verdicts"] == {"allow": 7, "require_human": 1}
    assert shop.admin.ok("GET", "/policy") == in_force


def test_a_run_is_accounted_for(gateway, shop):
    told = shop.admin.ok("GET", f"/audit/runs/{shop.run}")
    assert (told["user"], told["agent"]) == ("ann", "clerk")
    assert [call["tools"] for call in told["model_calls"]] == [["refund"]]
    calls = told["tool_calls"]
    assert [call["outcome"] for call in calls] == [*["ok"] * 4, "needs_confirmation", "ok", "denied"]
    approved = calls[5]
    assert (approved["approval"], approved["arguments"]) == (shop.approval, {"amount": 80})
    assert approved["policy"] == shop.admin.ok("GET", "/policy")["version"]
    assert approved["tool_version"]
    assert {step["approval"] for step in told["approvals"]} == {shop.approval}
    assert (told["data_seen"][0]["source"], told["data_seen"][0]["data_class"]) == (
        "shop/find",
        "confidential",
    )
    assert [sent["to"] for sent in told["data_sent"][1:]] == ["shop/find", *["shop/refund"] * 4]

    audited = Api(gateway, gateway.key(shop.team.name, "audit")).ok("GET", f"/audit/runs/{shop.run}")
    assert {audited["user"], *(call["arguments"] for call in audited["tool_calls"])} == {None}
    assert gateway.cli("audit", "explain", shop.run) == told
    assert shop.approval in gateway.run("audit", "explain", shop.run).stdout
