from tallygate.alerts import raise_alert
from tallygate.console import assets
from tests.console.people import link
from tests.isolation.cases.admin import a_call, a_key, the_tenant
from tests.isolation.cases.approvals import a_request
from tests.isolation.cases.browser import a_screenshot
from tests.isolation.cases.operations import a_lost_write
from tests.isolation.cases.runs import a_run
from tests.isolation.gate import Case

_STAFF = {"also": ("approve", "audit", "admin")}


def page(route, scope, make=None, form=None, **more):
    method, path = route.split()
    request = {"data": form} if form else {}
    return Case(f"{method} /console{path}".rstrip("/"), scope, make, request, console=True, **more)


def a_link(owner):
    return link(owner.gateway.installation, "", owner.name, "admin").rpartition("/")[2]


def a_session(owner):
    a_link(owner)
    return owner.gateway.events(owner.name, "console.invite")[-1]["resource"]


def an_alert(owner):
    with owner.gateway.installation.database.transaction(owner.name) as tx:
        raise_alert(tx, "budget.warning", "nearly spent")
    return owner.ok("GET", "/alerts")["items"][0]["id"]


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
    Case("GET /console/oidc/callback/{team}", None, lambda owner: owner.name, status=401),
    page("POST /sign-out", "admin", **_STAFF),
    page("GET /approvals", "approve", a_request, **_STAFF),
    page("GET /approvals/{approval_id}", "approve", a_request, **_STAFF),
    page("POST /approvals/{approval_id}", "approve", a_request, {"answer": "approve"}, **_STAFF),
    page("GET /approvals/screenshots/{screenshot_id}", "approve", a_screenshot, shows="picture"),
    page("GET /approvals/unknown", "approve", a_lost_write),
    page("POST /approvals/unknown/{operation_id}", "approve", a_lost_write, {"happened": "yes"}),
    page("GET /overview", "admin", an_alert),
    page("GET /overview/alerts", "admin", an_alert),
    page("POST /overview/alerts/{alert_id}", "admin", an_alert),
    page("GET /overview/usage.csv", "admin", a_call),
    page("GET /runs", "admin", a_run),
    page("GET /runs/{run_id}", "admin", a_run, also=("audit",)),
    page("POST /runs/{run_id}", "admin", a_run, {"verb": "end"}),
    page("GET /audit", "audit", a_key),
    page("GET /audit/export", "audit", a_key),
    Case("GET /console/audit/event", "audit", the_tenant, {"params": {"seq": 1}}, console=True),
    page("POST /audit/verify", "audit", a_key),
    page("POST /audit/checkpoint", "audit", the_tenant),
    page("GET /tenants", "admin", operator=True),
    page("POST /tenants", "admin", form={"name": "made-in-the-console"}, operator=True),
    page("POST /tenants/{name}/remove", "admin", the_tenant, operator=True),
    page("POST /tenants/{name}/restore", "admin", the_tenant, operator=True),
    page("GET /budgets", "admin", the_tenant),
    page("POST /budgets", "admin", form={"monthly_budget": "1"}, status=403),
    page("GET /sessions", "admin", a_session),
    page("POST /sessions/{session_id}/end", "admin", a_session),
    page("GET /keys", "admin", a_key),
    page("GET /keys/new", "admin"),
    page("POST /keys/new", "admin", form={"scopes": "mcp"}),
    page("GET /keys/{key_id}", "admin", a_key),
    page("POST /keys/{key_id}/rotate", "admin", a_key),
    page("POST /keys/{key_id}/revoke", "admin", a_key),
]
