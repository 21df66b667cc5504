from tallygate.registry import records
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique
from tests.support.mcp_team import SELF_CONTAINED


def a_server(owner, **settings):
    name = unique("server")
    owner.notes = {"url": owner.world.upstreams.new().url}
    owner.ok("POST", "/servers", {"name": name, **owner.notes, **settings})
    return name


def a_reviewed_server(owner):
    name = a_server(owner)
    owner.notes = {"digest": owner.ok("POST", f"/servers/{name}/review")["digest"]}
    return name


def an_approved_server(owner):
    name = a_reviewed_server(owner)
    owner.ok(
        "POST", f"/servers/{name}/approve", owner.notes | {"accept": {"contracts": {"read": SELF_CONTAINED}}}
    )
    return name


def record_of(owner, name):
    installation = owner.gateway.installation
    with installation.database.connect() as connection:
        return records.get(connection, installation.vault, owner.name, name)


def as_noted(owner):
    return {"json": owner.notes}


CASES = [
    # A stranger may take the same name, which the owner cannot take twice.
    Case("POST /servers", "admin", a_server, lambda o: {"json": o.notes | {"name": ID}}, status=409),
    Case("GET /servers", "admin", a_server),
    Case("GET /servers/{name}", "admin", a_server),
    Case("PUT /servers/{name}", "admin", a_server, as_noted),
    Case("DELETE /servers/{name}", "admin", a_server),
    Case("POST /servers/{name}/review", "admin", a_server),
    Case("GET /servers/{name}/reviews", "admin", a_reviewed_server),
    Case("POST /servers/{name}/approve", "admin", a_reviewed_server, as_noted),
    Case("POST /servers/{name}/withdraw", "admin", an_approved_server, {"params": {"tool": "read"}}),
    Case("POST /servers/{name}/withdraw", "admin", an_approved_server, {"params": {"contracts": True}}),
    Case("POST /switches", "admin", a_server, {"json": {"kind": "server", "target": ID, "reason": "r"}}),
]
