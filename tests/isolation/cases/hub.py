from tests.isolation.cases.runs import a_run
from tests.isolation.cases.servers import an_approved_server
from tests.isolation.gate import ID, Case

ACCEPT = {"accept": "application/json, text/event-stream"}
IN_SESSION = {"headers": ACCEPT | {"mcp-session-id": ID}}
REVISION = "2026-07-28"


def rpc(method, headers=None, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return {"json": message, "headers": ACCEPT | (headers or {})}


def stateless(method, **params):
    """The same request in the revision that has no sessions."""
    headers = {"mcp-protocol-version": REVISION, "mcp-method": method}
    if "name" in params:
        headers["mcp-name"] = params["name"]
    meta = {"protocolVersion": REVISION, "clientCapabilities": {}}
    return rpc(method, headers, _meta={f"io.modelcontextprotocol/{k}": v for k, v in meta.items()}, **params)


def a_session(owner, path="/mcp"):
    greeting = rpc("initialize", protocolVersion="2025-06-18", capabilities={})
    return owner.send("POST", path, greeting["json"], headers=ACCEPT).headers["mcp-session-id"]


def a_server_with_a_session(owner):
    server = an_approved_server(owner)
    owner.notes = {"headers": ACCEPT | {"mcp-session-id": a_session(owner, f"/mcp/{server}")}}
    return server


def in_its_session(owner):
    return owner.notes


CASES = [
    *(
        case
        for send in (rpc, stateless)
        for case in [
            Case("POST /mcp/{server}", "mcp", an_approved_server, send("tools/list"), shows='"read"'),
            Case(
                "POST /mcp/{server}", "mcp", an_approved_server, send("tools/call", name="read"), shows="done"
            ),
            Case("POST /mcp", "mcp", an_approved_server, send("tools/list")),
            Case(
                "POST /mcp", "mcp", an_approved_server, send("tools/call", name=f"{ID}__read"), shows="done"
            ),
        ]
    ),
    Case("POST /mcp", "mcp", a_run, rpc("tools/list", {"x-tallygate-run": ID})),
    Case("POST /mcp", "mcp", a_session, rpc("ping") | IN_SESSION),
    Case("GET /mcp", "mcp", a_session, IN_SESSION),
    Case("DELETE /mcp", "mcp", a_session, IN_SESSION),
    Case("GET /mcp/{server}", "mcp", a_server_with_a_session, in_its_session),
    Case("DELETE /mcp/{server}", "mcp", a_server_with_a_session, in_its_session),
]
