"""What the door turns away."""

import pytest

from tests.support.gateway import bearer
from tests.support.mcp_server import Server, defined, text
from tests.support.mcp_team import McpTeam

CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%b}'


MIRRORED = {
    "region": {"type": "string", "x-mcp-header": "Region"},
    "rows": {"type": "integer", "x-mcp-header": "Rows"},
}


@defined(inputSchema={"type": "object", "properties": MIRRORED})
async def query(call):
    return text("rows")


@pytest.fixture(scope="module")
def server():
    return Server(query, stateless=True)


@pytest.fixture(scope="module")
def team(gateway, host, server):
    return McpTeam(gateway, {"app": {"url": host.add(server)}})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b"[%b]" % (CALL % b'{"name":"query"}'), "batches"),
        (CALL % b'{"name":"query","name":"other"}', "duplicate"),
        (CALL % b'{"name":"query","arguments":{"a":1,"\\u0061":2}}', "duplicate"),
        (CALL % b'{"name":"query","Name":"other"}', "only by case"),
        (CALL % (b"[" * 5000), "nested deeper"),
        (CALL % b"[]", "must be objects"),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', "'id'"),
        (b'{"jsonrpc":"2.0","id":1,"method":7}', "'method'"),
        (b'{"id":1,"method":"ping"}', "'jsonrpc'"),
    ],
)
def test_a_malformed_message_gets_a_400_that_names_the_cause(gateway, team, body, cause):
    response = gateway.http.post("/mcp/app", content=body, headers=bearer(team.key))
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("tools/call", {}),
        ("tools/call", {"name": "query", "arguments": [1]}),
        ("tools/list", {"cursor": "made-up"}),
        ("prompts/get", {"name": ["x"]}),
        ("resources/read", {"uri": None}),
        ("completion/complete", {"ref": {"type": "ref/prompt"}}),
    ],
)
def test_bad_params_get_an_error(team, era, method, params):
    assert team.wire("/mcp/app", era).error(method, params)["code"] == -32602


def test_a_request_without_a_good_key_is_told_where_to_sign_in(gateway, team):
    response = gateway.http.post("/mcp/app", json={})
    assert response.status_code == 401
    assert "oauth-protected-resource/mcp/app" in response.headers["www-authenticate"]
    response = gateway.http.post("/mcp/app", headers=bearer(gateway.key(team.name, "gateway")))
    assert response.status_code == 403
    assert 'error="insufficient_scope", scope="mcp"' in response.headers["www-authenticate"]


def test_another_tenants_server_is_a_missing_one(gateway, team):
    stranger = McpTeam(gateway, {})
    theirs, missing = (stranger.wire(f"/mcp/{name}").post("tools/list") for name in ("app", "abc"))
    assert theirs.status_code == missing.status_code == 404
    assert theirs.text == missing.text.replace("abc", "app")


def test_a_session_id_works_only_with_its_credential(gateway, team):
    session = team.wire("/mcp", "session").headers
    for key in (gateway.key(team.name), McpTeam(gateway, {}).key):
        for method in ("POST", "GET", "DELETE"):
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            assert (
                gateway.http.request(method, "/mcp", json=ping, headers=session | bearer(key)).status_code
                == 404
            )


def test_headers_must_agree_with_the_body_and_are_rebuilt_for_the_server(team, server):
    wire = team.wire("/mcp")
    params = {"name": "app__query", "arguments": {"region": "é"}}
    right = {"mcp-param-region": "=?base64?w6k=?="}
    for wrong in (
        {},
        {"mcp-param-region": "us"},
        right | {"mcp-name": "other"},
        right | {"mcp-method": "ping"},
    ):
        response = wire.post("tools/call", params, wrong)
        assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)
    assert wire.post("tools/call", params, right).status_code == 200
    sent = [headers for headers, _ in server.posts if headers.get("mcp-method") == "tools/call"][-1]
    assert (sent["mcp-name"], sent["mcp-param-region"]) == ("query", right["mcp-param-region"])


@pytest.mark.parametrize(
    ("arguments", "header", "status"),
    [
        ({"rows": 42.0}, {"mcp-param-rows": "42.0"}, 200),
        ({"rows": 42}, {"mcp-param-rows": "42.00"}, 200),
        ({"rows": 42}, {"mcp-param-rows": "42.5"}, 400),
        ({"region": "42"}, {"mcp-param-region": "42.0"}, 400),
    ],
)
def test_a_number_in_a_header_is_compared_as_a_number(team, arguments, header, status):
    params = {"name": "query", "arguments": arguments}
    assert team.wire("/mcp/app").post("tools/call", params, header).status_code == status
