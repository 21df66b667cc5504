from tallygate.console import assets
from tests.console.people import link
from tests.isolation.cases.approvals import a_request
from tests.isolation.cases.operations import a_lost_write
from tests.isolation.gate import Case

_STAFF = {"also": ("approve", "audit", "admin")}


def page(route, scope, make=None, form=None, **more):
    method, path = route.split()
    request = {"data": form} if form else {}
    return Case(f"{method} /console{path}".rstrip("/"), scope, make, request, console=True, **more)


def a_key(owner):
    return owner.gateway.new_key(owner.name).id


def a_link(owner):
    return link(owner.gateway.installation, "", owner.name, "admin").rpartition("/")[2]


CASES = [
    *(Case(f"GET {path}", None) for path in assets.PATHS),
    Case("GET /console", None),
    Case("GET /console/sign-in", None),
    Case("POST /console/sign-in", None, status=401),
    # The token is the credential, so here only a wrong one is tried.
    *(
        Case(f"{verb} /console/link/{{token}}", None, a_link, path="/console/link/x", status=401)
        for verb in ("GET", "POST")
    ),
    Case("GET /console/oidc/start", None, status=404),
    Case("GET /console/oidc/callback", None, status=401),
    page("POST /sign-out", "admin", **_STAFF),
    page("GET /approvals", "approve", a_request, **_STAFF),
    page("GET /approvals/{approval_id}", "approve", a_request, **_STAFF),
    page("POST /approvals/{approval_id}", "approve", a_request, {"answer": "approve"}, **_STAFF),
    page("GET /approvals/unknown", "approve", a_lost_write),
    page("POST /approvals/unknown/{operation_id}", "approve", a_lost_write, {"happened": "yes"}),
    page("GET /keys", "admin", a_key),
    page("GET /keys/new", "admin"),
    page("POST /keys/new", "admin", form={"scopes": "mcp"}),
    page("GET /keys/{key_id}", "admin", a_key),
    page("POST /keys/{key_id}/rotate", "admin", a_key),
    page("POST /keys/{key_id}/revoke", "admin", a_key),
]
