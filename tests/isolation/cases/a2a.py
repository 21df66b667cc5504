from tests.a2a.team import VERSION, Wire, message, rpc
from tests.isolation.cases.servers import as_noted
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique


def a_remote(owner):
    name = unique("agent")
    owner.notes = {"url": owner.world.agent_url, "unsigned": True, "approval": "never"}
    owner.ok("POST", "/remotes", {"name": name, **owner.notes})
    return name


def a_reviewed_remote(owner):
    name = a_remote(owner)
    owner.notes = {"digest": owner.ok("POST", f"/remotes/{name}/review")["digest"]}
    return name


def an_approved_remote(owner):
    name = a_reviewed_remote(owner)
    owner.ok("POST", f"/remotes/{name}/approve", owner.notes)
    return name


def a_task(owner):
    return Wire(owner.gateway, owner.key, an_approved_remote(owner)).task("Hi")["id"]


def asking(method, **params):
    return {"json": rpc(method, **params), "headers": VERSION}


CASES = [
    Case("POST /remotes", "admin", a_remote, lambda o: {"json": o.notes | {"name": ID}}, status=409),
    Case("GET /remotes", "admin", a_remote),
    Case("GET /remotes/{name}", "admin", a_remote),
    Case("PUT /remotes/{name}", "admin", a_remote, as_noted),
    Case("DELETE /remotes/{name}", "admin", a_remote),
    Case("POST /remotes/{name}/review", "admin", a_remote),
    Case("POST /remotes/{name}/approve", "admin", a_reviewed_remote, as_noted),
    Case("POST /remotes/{name}/withdraw", "admin", an_approved_remote),
    Case("GET /a2a/{agent}/.well-known/agent-card.json", "mcp", an_approved_remote, shows="Echo"),
    Case(
        "POST /a2a/{agent}",
        "mcp",
        an_approved_remote,
        asking("SendMessage", message=message("Hi")),
        shows="Hi",
    ),
    # No key opens it, the owner's included: only the token that the task's agent was given.
    Case("POST /a2a/callbacks/{task}", None, a_task, status=401),
]
