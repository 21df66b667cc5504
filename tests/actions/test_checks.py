"""The checks that do not depend on the database or on the number of workers."""

import json

import mcp_types
import pytest
from sqlalchemy import text

from tallygate.policy import versions
from tests.actions.bank import READ, UNASKED, outcome, status
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_team import ERAS, said
from tests.support.provider import PRICE, Fault, provider
from tests.support.team import request


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with provider() as model:
        config = model.config()
        route = {"provider": "openai", "price": PRICE}
        config["models"]["weak"] = route | {"closes_writes": True}
        config["models"]["strong"] = route | {"model": model.script(Fault(status=500)), "fallbacks": ["weak"]}
        with Gateway(tmp_path_factory.mktemp("checks"), config) as served:
            yield served.start()
    assert "Traceback" not in served.log()


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ({"amount": "twenty-secret"}, "invalid_arguments"),
        ({"order_id": None}, "invalid_arguments"),
        ({"Amount": 9000}, "ambiguous_key"),
        ({"amount": -1}, "invalid_amount"),
        ({"amount": 100.01}, "amount_over_limit"),
        ({"note": "x" * 500}, "arguments_too_large"),
    ],
)
def test_bad_arguments_never_reach_the_tool(bank, call, reason):
    shop = bank(
        UNASKED | {"amount": {"argument": "amount", "max": 100}, "limits": {"max_argument_bytes": 400}}
    )
    result = shop.call(**call)
    assert status(result) == f"denied: {reason}"
    assert "secret" not in json.dumps(result)
    assert not shop.ledger
    assert status(shop.call(amount=100.0)) == "ok"


def test_the_gateway_fills_bound_arguments(bank):
    shop = bank(UNASKED | {"bind": {"customer": "user"}})
    shop.call(customer="someone else")
    assert shop.ledger[0]["customer"] == "ann"
    assert status(bank(UNASKED | {"bind": {"customer": "user"}}, user=None).call()) == "denied: no_user"


def test_a_tool_with_no_contract_and_no_run_asks_a_person(bank):
    shop = bank(UNASKED)
    del shop.spec["tools"]["get_order"]
    shop.change(**UNASKED)
    assert status(shop.call(tool="get_order")) == "needs_confirmation: tainted_write"


def test_a_tool_that_the_policy_hides_is_also_refused(bank):
    shop = bank(UNASKED)
    shop.set_policy(
        'forbid (principal, action == Action::"show_tool", resource) when { context.tool == "refund" };'
    )
    assert shop.team.wire("/mcp/bank").names() == ["get_order", "find_refund"]
    assert outcome(shop.call())["status"] == "denied"


def test_an_obligation_masks_a_field(bank):
    shop = bank(UNASKED)
    shop.set_policy(
        '@mask_field("card") @high_risk permit (principal, action == Action::"call_tool", resource);'
    )
    assert "4000" not in json.dumps(shop.call())
    assert shop.team.events("tool.intent")[0]["detail"]["risk"] == "high"


@pytest.mark.parametrize("degraded", [False, True])
def test_without_its_policy_a_tenant_cannot_write(bank, gateway, degraded):
    shop = bank(UNASKED, degraded_reads=degraded)
    shop.set_policy("permit (principal, action, resource);")
    with gateway.installation.database.transaction(shop.team.name) as tx:
        tx.connection.execute(
            text("UPDATE policies SET text = 'damaged' WHERE tenant = :name"), {"name": tx.tenant}
        )
        tx.changed(versions.TOPIC)
    shop.team.catch_up()
    assert status(shop.call()) == "denied: policy_unavailable"
    assert status(shop.call(tool="get_order")) == ("ok" if degraded else "denied: policy_unavailable")


def test_a_read_is_tried_again_and_a_failing_tool_is_left_alone(bank):
    shop = bank(READ)
    shop.faults = ["drop"]
    assert status(shop.call()) == "ok"
    shop.faults = ["drop"] * 6
    assert [outcome(shop.call())["status"] for _ in range(3)] == ["outcome_unknown"] * 3
    assert status(shop.call()) == "denied: circuit_open"
    assert status(shop.call(tool="get_order")) == "ok"


def test_a_timeout_leaves_a_write_unknown_and_a_large_result_is_withheld(bank):
    shop = bank(UNASKED | {"limits": {"timeout": 1}})
    shop.faults = ["book and hang"]
    assert status(shop.call()) == "outcome_unknown: upstream_timeout"
    assert (
        status(bank(UNASKED | {"limits": {"max_result_bytes": 10}}).call()) == "succeeded: result_too_large"
    )


def start_run(shop, **more):
    key = shop.gateway.key(shop.team.name, "gateway", "mcp", "runs")
    return shop.gateway.http.post(
        "/runs", json={"input": "Refund"}, headers=bearer(more.get("token", key))
    ).json()["token"]


@pytest.mark.parametrize(
    ("limits", "write", "read"),
    [
        ({"tool_calls": 2}, "denied: run_read_only", "ok"),
        ({"repeats": 2, "on_limit": "rules_only"}, "denied: run_rules_only", "ok"),
        ({"steps": 2, "on_limit": "human"}, "denied: run_needs_reviewer", "ok"),
        ({"steps": 2, "on_limit": "stop"}, "denied: run_limit", "denied: run_limit"),
    ],
)
def test_a_run_over_a_limit_degrades_and_its_children_with_it(bank, limits, write, read):
    shop = bank(UNASKED, run_limits=limits)
    token = start_run(shop)
    assert [status(shop.call(credential=token)) for _ in range(3)] == ["ok", "ok", write]
    assert status(shop.call(credential=token, tool="get_order")) == read
    assert status(shop.call(credential=start_run(shop, token=token))) == write
    assert status(shop.call(credential=start_run(shop))) == "ok"


def chat(shop, token, model="openai/any"):
    return shop.gateway.http.post("/v1/chat/completions", json=request("chat", model), headers=bearer(token))


@pytest.mark.parametrize("limits", [{"model_calls": 2}, {"tokens": 30}, {"cost": "0.00004"}], ids=str)
def test_a_run_that_has_used_up_its_model_calls_gets_no_more(bank, limits):
    shop = bank(UNASKED, run_limits=limits)
    token = start_run(shop)
    replies = [chat(shop, token) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 403]
    assert f"run_limits.{next(iter(limits))}" in replies[2].text


def test_a_fallback_to_a_weaker_model_closes_writes(bank):
    shop = bank(UNASKED)
    token = start_run(shop)
    assert chat(shop, token, "strong").status_code == 200
    assert status(shop.call(credential=token)) == "denied: run_read_only"


@pytest.mark.anyio
@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("answer", ["accept", "decline"])
async def test_the_user_confirms_in_their_own_client(bank, era, answer):
    shop, questions = bank({"approval": "confirm"}, approvals={"confirm_in_client": True}), []
    shop.team.key = shop.agent.key

    async def user(context, question):
        questions.append(question.message)
        return mcp_types.ElicitResult(action=answer, content={} if answer == "accept" else None)

    async with shop.team.client("/mcp/bank", era, elicitation_callback=user) as client:
        result = await client.call_tool("refund", {"order_id": "7", "amount": 120.5})
    assert "120.5" in questions[0]
    assert (len(questions), result.is_error, len(shop.ledger)) == (1, answer == "decline", answer == "accept")


def test_the_record_of_a_call_holds_no_argument(bank):
    shop, trace = bank(UNASKED), "0af7651916cd43dd8448eb211c80319c"
    params = {"name": "refund", "arguments": {"order_id": "private-7", "amount": 1}}
    wire = shop.team.wire("/mcp/bank", key=shop.agent.key)
    assert said(
        wire.result("tools/call", params | {"_meta": {"traceparent": f"00-{trace}-b7ad6b7169203331-01"}})
    )
    [intent] = shop.team.events("tool.intent")
    assert intent["detail"]["trace"] == trace
    assert {"arguments", "decision", "policy", "tool_version", "operation", "payload"} <= intent[
        "detail"
    ].keys()
    assert not {"private-7", "ann"} & set(json.dumps(shop.gateway.events(shop.team.name)).split('"'))


def test_the_policy_decides_on_runs_and_on_models(bank, gateway):
    shop = bank(UNASKED)
    token = start_run(shop)
    shop.set_policy(
        """forbid (principal, action == Action::"delegate", resource);
        @reason("not_that") forbid (principal, action, resource) when { context.model == "weak" };
        @force_route("openai/forced") permit (principal, action == Action::"call_model", resource);""",
    )
    assert gateway.http.post("/runs", json={}, headers=bearer(token)).status_code == 403
    assert chat(shop, token, "weak").json()["error"]["code"] == "not_that"
    assert chat(shop, token).json()["model"] == "forced"
    assert "payload" in shop.team.events("model.call")[0]["detail"]
