import pytest

from tests.support.admin import Api

WRITES = {"kind": "writes", "reason": "an incident"}


def test_an_admin_sets_and_lifts_a_switch(gateway, tenant, admin):
    admin.ok("POST", "/switches", WRITES)
    [switch] = admin.ok("GET", "/switches")["items"]
    assert (switch["kind"], switch["by_operator"], switch["reason"]) == ("writes", False, "an incident")
    assert [alert["kind"] for alert in admin.ok("GET", "/alerts")["items"]] == ["switch.stop"]

    admin.ok("DELETE", "/switches/writes")
    assert admin.ok("GET", "/switches")["items"] == []
    assert admin.refused("DELETE", "/switches/writes") == (404, "not_found")
    assert [event["action"] for event in gateway.events(tenant)][2:4] == ["switch.stop", "switch.resume"]


def test_an_admin_cannot_lift_the_operators_switch_even_by_setting_it_again(gateway, tenant, admin):
    gateway.cli("stop", "writes", "--tenant", tenant, "--reason", "ours")
    admin.ok("POST", "/switches", WRITES)

    assert admin.refused("DELETE", "/switches/writes") == (403, "forbidden")
    assert any(switch["by_operator"] for switch in admin.ok("GET", "/switches")["items"])


def test_the_operators_key_stops_all_tenants(admin, operator):
    operator.ok("POST", "/switches", {"kind": "route", "target": "fast", "reason": "an outage"})
    refused = admin.refused("DELETE", "/switches/route?target=fast")
    operator.ok("DELETE", "/switches/route?target=fast")
    assert refused == (403, "forbidden")


def test_a_stopped_tenants_admin_can_still_resume_it(admin):
    admin.ok("POST", "/switches", {"kind": "tenant", "reason": "a runaway agent"})
    admin.ok("DELETE", "/switches/tenant")
    assert admin.ok("GET", "/switches")["items"] == []


@pytest.mark.parametrize(
    ("kind", "target", "status"),
    [
        ("route", "fsat", 404),
        ("server", "files", 404),
        ("key", "key_1", 404),
        ("key", "", 400),
        ("writes", "x", 400),
    ],
)
def test_a_switch_must_name_something_of_the_tenants(admin, kind, target, status):
    assert admin.refused("POST", "/switches", {"kind": kind, "target": target, "reason": "r"})[0] == status


def test_a_declared_server_can_be_stopped(gateway):
    admin = Api(gateway, gateway.key("declared", "admin"))
    assert (
        admin.ok("POST", "/switches", {"kind": "server", "target": "files", "reason": "r"})["target"]
        == "files"
    )
