import uuid

import pytest

from tests.support.admin import Api


def test_the_operator_takes_a_tenant_through_its_life(gateway, operator):
    name = f"team-{uuid.uuid4().hex[:8]}"
    operator.ok("POST", "/tenants", {"name": name, "monthly_budget": 70, "models": ["fast"]})
    member = Api(gateway, operator.ok("POST", f"/tenants/{name}/keys", {"scopes": ["gateway"]})["key"])
    member.ok("GET", "/usage")

    changed = operator.ok("PATCH", f"/tenants/{name}", {"hourly_fraction": "0.5"})
    assert (changed["monthly_budget"], changed["hourly_fraction"], changed["models"]) == (
        "70",
        "0.5",
        ["fast"],
    )
    assert changed in operator.ok("GET", "/tenants?limit=1000")["items"]

    operator.ok("DELETE", f"/tenants/{name}")
    assert member.refused("GET", "/usage") == (403, "tenant_removed")
    assert operator.refused("POST", "/tenants", {"name": name}) == (409, "conflict")
    assert operator.refused("PATCH", f"/tenants/{name}", {}) == (409, "conflict")
    operator.ok("POST", f"/tenants/{name}/restore")
    member.ok("GET", "/usage")

    by_operator = [event["action"] for event in gateway.events(name) if event["actor"]["type"] == "operator"]
    assert by_operator == ["tenant.create", "key.create", "tenant.update", "tenant.remove", "tenant.restore"]


def test_an_admin_cannot_raise_its_own_budget(gateway, tenant, admin, operator):
    assert admin.refused("PATCH", f"/tenants/{tenant}", {"monthly_budget": 10**6}) == (
        403,
        "wrong_key_holder",
    )

    assert operator.ok("GET", f"/tenants/{tenant}")["monthly_budget"] == "500"
    [event] = gateway.events(tenant, "api")
    assert (event["outcome"], event["resource"]) == ("denied", "PATCH /tenants/{name}")


def test_what_the_file_declares_is_changed_only_there(operator):
    assert operator.refused("PATCH", "/tenants/declared", {"monthly_budget": 1}) == (409, "conflict")
    assert operator.refused("DELETE", "/tenants/declared") == (409, "conflict")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"name": "_system"}, 400),
        ({"name": "../up"}, 400),
        ({"name": "DECLARED"}, 409),
        ({"name": "a", "servers": {"shell": {"command": "sh"}}}, 400),
        ({"name": "a", "monthly_budget": "1e30"}, 400),
        ({"name": "a", "requests_per_minute": 10**30}, 400),
    ],
)
def test_a_bad_tenant_is_refused(operator, body, status):
    assert operator.refused("POST", "/tenants", body)[0] == status


def test_a_missing_tenant_is_not_made_by_changing_it(operator):
    assert operator.refused("PATCH", "/tenants/nobody", {}) == (404, "not_found")
    assert operator.refused("POST", "/tenants/nobody/keys", {"scopes": ["mcp"]}) == (404, "not_found")
