import pytest

from tests.support.admin import Api


def test_an_admin_makes_a_key_that_works_and_is_never_shown_again(gateway, tenant, admin):
    wanted = {"scopes": ["gateway"], "users": ["ann"], "monthly_budget": "2.50", "expires": "1d"}
    new = admin.ok("POST", "/keys", wanted)

    assert Api(gateway, new["key"]).ok("GET", "/usage")["calls"] == 0
    shown = admin.ok("GET", f"/keys/{new['id']}")
    assert (shown["status"], shown["users"], shown["monthly_budget"]) == ("active", ["ann"], "2.50")
    assert shown["expires_at"] > shown["created_at"]
    assert new["key"] not in admin.send("GET", "/keys").text
    assert gateway.events(tenant, "key.create")[-1]["resource"] == new["id"]


def test_keys_are_listed_a_page_at_a_time(gateway, tenant, admin):
    made = {gateway.new_key(tenant).id for _ in range(4)}
    first = admin.ok("GET", "/keys?limit=3")
    second = admin.ok("GET", "/keys", params={"limit": 3, "cursor": first["next"]})

    listed = [key["id"] for key in first["items"] + second["items"]]
    assert (len(listed), second["next"]) == (5, None)
    assert made < set(listed)


def test_rotation_and_revocation_hold_once_answered(gateway, tenant, admin):
    first = gateway.new_key(tenant)
    Api(gateway, first.key).ok("GET", "/usage")

    second = admin.ok("POST", f"/keys/{first.id}/rotate")
    assert Api(gateway, first.key).refused("GET", "/usage") == (401, "key_expired")
    third = admin.ok("POST", f"/keys/{first.id}/rotate", {"grace": "1h"})
    both = [Api(gateway, key["key"]) for key in (second, third)]
    assert all(api.ok("GET", "/usage") for api in both)

    assert admin.ok("DELETE", f"/keys/{first.id}")["status"] == "revoked"
    assert [api.refused("GET", "/usage") for api in both] == [(401, "key_revoked")] * 2
    assert admin.refused("POST", f"/keys/{first.id}/rotate") == (409, "conflict")


@pytest.mark.parametrize("expires", ["2001-01-01", "9999-12-31T23:59:59-23:00", "soon", "0s", "1-", ""])
def test_a_useless_expiry_is_refused(admin, expires):
    assert admin.refused("POST", "/keys", {"scopes": ["mcp"], "expires": expires}) == (400, "invalid_request")


def test_an_operators_key_cannot_be_given_the_use_of_models(operator):
    assert operator.refused("POST", "/keys", {"scopes": ["gateway"]}) == (400, "invalid_request")
