"""What people and models are told of a refund with a minimal contract."""

from tests.actions.bank import ORDER, UNASKED, Bank, outcome
from tests.support.gateway import bearer

MINIMAL = {"effect": "irreversible", "approval": "human", "once": ["order_id"]}


def test_an_undeclared_amount_is_shown_and_an_ended_run_gets_no_approval(shared_gateway, host):
    bank, http = Bank(shared_gateway, host, MINIMAL), shared_gateway.http
    run = http.post("/runs", headers=bearer(bank.agent.key)).json()
    held = bank.call(amount=11, credential=run["token"])
    shown = http.get(f"/approvals/{outcome(held)['approval_id']}", headers=bank.reviewer())
    assert shown.json()["title"] == "Run refund with amount 11, order_id 7"
    assert "did not name" not in shown.text
    assert "order_id=7 amount=11" in shared_gateway.run("audit", "explain", run["id"]).stdout
    http.post(f"/runs/{run['id']}/end", headers=bearer(bank.agent.key))
    assert bank.answer(held).json()["error"]["code"] == "run_ended"
    assert bank.answer(held, "reject").status_code == 200


def test_an_unknown_status_gets_the_choices(shared_gateway):
    reviewer = bearer(shared_gateway.key(shared_gateway.tenant(), "approve"))
    message = shared_gateway.http.get("/approvals?status=x", headers=reviewer).json()["error"]["message"]
    assert message.startswith("'query.status': 'x' is not a choice (use 'pending'")
    assert message.endswith("or 'all')")


def test_the_model_is_told_of_a_wrong_state(shared_gateway, host):
    bank = Bank(shared_gateway, host, UNASKED | {"resource": ORDER})
    bank.orders["7"]["state"] = "refunded"
    assert "not in a state that allows it" in bank.call()["content"][0]["text"]
