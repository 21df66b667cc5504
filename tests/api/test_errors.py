import http.client

import pytest
from fastapi import APIRouter
from starlette.testclient import TestClient

from tallygate.api.application import application
from tallygate.api.intake import MAX_BODY_BYTES
from tests.support.admin import refusal
from tests.support.gateway import bearer

JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"scopes": ["mcp"], "scopes": ["admin"]}', "duplicate key"),
        (b'{"scopes": ["mcp"], "monthly_budget": NaN}', "not valid JSON"),
        (b'{"scopes": ["mcp"], "monthly_budget": 1e999}', "not "),
        (b'{"scopes": ["mcp"], "requests_per_minute": ' + b"9" * 5000 + b"}", "not valid JSON"),
        (b'{"scopes": ["mcp"], "name": "\\ud800"}', "not valid JSON"),
        (b'{"scopes": ["mcp"], "name": "a\\u0000"}', "NUL"),
        (b'{"scopes": ["mcp"], "user": "ann"}', "did you mean 'users'"),
        (b'{"scopes": ["root"]}', "'root' is not a choice"),
        (b"[" * 5000, "nested deeper"),
        (b"\xff", "not valid JSON"),
        (b"[]", "body"),
        (b"", "missing"),
    ],
    ids=lambda value: value[:50] if isinstance(value, bytes) else "",
)
def test_a_bad_body_is_refused_with_its_cause(admin, body, cause):
    response = admin.send("POST", "/keys", content=body, headers=JSON)
    assert refusal(response)[0] == 400
    assert cause in response.json()["error"]["message"]


def test_text_that_only_looks_like_a_nul_is_kept(admin):
    new = admin.ok("POST", "/keys", {"scopes": ["mcp"], "name": "C:\\u0000 密钥"})
    assert admin.ok("GET", f"/keys/{new['id']}")["name"] == "C:\\u0000 密钥"


@pytest.mark.parametrize(
    "path",
    [
        "/keys/a%00b",
        "/keys?cursor=%00",
        "/keys?limit=0",
        f"/audit/export?after={10**30}",
        "/usage/calls?run=%00",
        "/usage/breakdown?by=cost",
        "/usage/breakdown?since=yesterday",
    ],
)
def test_a_bad_url_is_refused(admin, path):
    assert admin.refused("GET", path) == (400, "invalid_request")


def test_the_frameworks_own_errors_have_the_same_shape(admin):
    assert admin.refused("GET", "/nothing") == (404, "not_found")
    assert admin.refused("PUT", "/keys") == (405, "method_not_allowed")
    assert "Content-Type" in admin.send("POST", "/keys", data={"scopes": "mcp"}).text


def test_a_key_pasted_in_the_wrong_place_is_not_echoed(gateway, tenant, admin):
    responses = [
        admin.send("DELETE", f"/keys/{admin.key}"),
        admin.send("POST", "/keys", {"scopes": [admin.key], "monthly_budget": admin.key}),
        admin.send("POST", "/keys", {admin.key: 1}),
        admin.send("POST", "/switches", {"kind": "key", "target": admin.key, "reason": "leaked"}),
    ]
    assert all(response.is_client_error and admin.key not in response.text for response in responses)
    assert admin.key not in str(gateway.events(tenant))


@pytest.mark.parametrize(
    ("authenticated", "size", "status"), [(False, 100, 401), (True, MAX_BODY_BYTES + 1, 413)]
)
def test_a_request_is_refused_without_waiting_for_its_body(gateway, admin, authenticated, size, status):
    connection = http.client.HTTPConnection(gateway.url.removeprefix("http://"), timeout=30)
    headers = JSON | {"content-length": str(size)} | (bearer(admin.key) if authenticated else {})
    connection.request("POST", "/keys", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_body_of_undeclared_size_is_cut_off(admin):
    chunks = iter([b" " * MAX_BODY_BYTES, b"{}"])
    assert admin.refused("POST", "/keys", content=chunks, headers=JSON) == (413, "request_too_large")


def test_a_crash_tells_the_caller_nothing():
    routes = APIRouter()

    @routes.get("/crash")
    async def crash() -> None:
        raise RuntimeError("hunter2")

    response = TestClient(application([routes], None), raise_server_exceptions=False).get("/crash")
    assert refusal(response) == (500, "internal_error")
    assert "hunter2" not in response.text


def test_openapi_gives_each_routes_description_and_errors(gateway):
    paths = gateway.http.get("/openapi.json").json()["paths"]

    for path, operations in paths.items():
        for operation in operations.values():
            assert operation.get("description"), path
            assert "4XX" in operation["responses"] and "422" not in operation["responses"], path


def test_a_bad_body_that_a_download_has_no_use_for_does_not_break_it(admin):
    plain = admin.send("GET", "/usage/calls.csv")
    spoiled = admin.send("GET", "/usage/calls.csv", content=b"{", headers=JSON)
    assert (spoiled.status_code, spoiled.text) == (200, plain.text)
