from tests.support.spending import spend


def test_usage_is_totalled_listed_and_broken_down(gateway, tenant, admin):
    calls = [spend(gateway, tenant, cost, route=route) for route, cost in [("a", 1), ("b", 4), ("a", 2)]]

    totals = {"currency": "USD", "month": "7", "hour": "7", "held": "0", "calls": 3}
    assert admin.ok("GET", "/usage") == gateway.cli("usage", tenant) == totals

    first = admin.ok("GET", "/usage/calls?limit=2")
    rest = admin.ok("GET", "/usage/calls", params={"cursor": first["next"]})
    assert [row["id"] for row in first["items"] + rest["items"]] == sorted(calls, reverse=True)

    shares = [{"name": "b", "calls": 1, "cost": "4"}, {"name": "a", "calls": 2, "cost": "3"}]
    assert admin.ok("GET", "/usage/breakdown?by=route")["items"] == shares
    assert gateway.cli("usage", tenant, "--by", "route", "--since", "1h")["items"] == shares
    assert admin.ok("GET", "/usage/breakdown?since=0001-01-01T00:00:00Z")["items"] == shares
    assert admin.ok("GET", "/usage/breakdown?since=9999-01-01T00:00:00Z")["items"] == []
