"""What a member of the public may confirm, judged by the calls that reach the upstream."""

from functools import partial

import pytest

from tests.approvals.store import Store
from tests.support.gateway import bearer

PAYS = {"effect": "irreversible", "amount": "amount"}
BOUND = '@bound("100") permit (principal, action, resource == Tool::"shop/credit");'


@pytest.fixture
def new_store(gateway, host):
    return partial(Store, gateway, host)


def confirm(store, outcome, user="ann", key=None):
    """As an application that has signed `user` in. Gives the status."""
    key = key or store.gateway.key(store.team.name, "confirm", users=["*"])
    headers = bearer(key) | {"x-tallygate-user": user}
    return store.gateway.http.post(
        f"/approvals/{outcome['approval_id']}/approve", headers=headers
    ).status_code


def test_only_the_owner_confirms_and_only_that_amount_and_version(new_store):
    store = new_store(PAYS, BOUND)
    asked = store.credit(amount=100)
    assert asked["status"] == "needs_confirmation"
    assert [confirm(store, asked, key=key) for key in (store.token, store.harness.key)] == [403, 403]
    assert (confirm(store, asked, "bob"), confirm(store, asked)) == (404, 200)

    assert store.credit(amount=99)["status"] == "needs_confirmation"
    store.orders["A-100"]["version"] = 2
    again = store.credit(amount=100)
    assert (again["status"], store.credited()) == ("needs_confirmation", [])

    assert confirm(store, again) == 200
    assert store.credit(amount=100) == {}
    assert store.credited() == [{"order": "A-100", "amount": 100}]


def test_all_else_is_for_a_reviewer_or_denied(new_store):
    store = new_store(PAYS, BOUND)
    for asked in (store.credit(amount=101), store.credit(amount=5, bcc="eve@example.com")):
        assert asked["status"] == "needs_human"
        assert [confirm(store, asked, user) for user in ("ann", "rita")] == [404, 404]
    assert store.credit("B-200", amount=5)["reason_codes"] == ["resource_not_found"]
    assert store.credited() == []


def test_a_customers_answer_vouches_for_no_later_call(new_store):
    store = new_store({})
    assert confirm(store, store.credit(note="first")) == 200
    assert store.credit(note="first") == {}
    assert store.credit(note="second")["status"] == "needs_confirmation"


def test_the_agents_client_is_not_asked_for_the_customer(new_store):
    store = new_store({}, approvals={"confirm_in_client": True})
    client = store.team.wire("/mcp/shop", key=store.token, capabilities={"elicitation": {"form": {}}})
    outcome = client.call("credit", order="A-100")["_meta"]["tallygate/outcome"]
    assert outcome["status"] == "needs_confirmation"
