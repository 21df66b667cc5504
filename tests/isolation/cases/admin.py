from tests.isolation.cases.runs import a_run
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique
from tests.support.spending import spend

GRANT = {"json": {"scopes": ["mcp"]}}


def the_tenant(owner):
    return owner.name


def a_key(owner):
    return owner.gateway.new_key(owner.name).id


def a_stopped_key(owner):
    return owner.ok("POST", "/switches", {"kind": "key", "target": a_key(owner), "reason": "r"})["target"]


def an_amount(owner):
    spend(owner.gateway, owner.name, 31337)
    return "31337"


def a_call(owner):
    return spend(owner.gateway, owner.name, 1)


def a_run_with_a_call(owner):
    spend(owner.gateway, owner.name, 1, run=(run := a_run(owner)))
    return run


def a_checkpoint(owner):
    owner.notes = owner.ok("POST", "/audit/checkpoints")
    return owner.name


CASES = [
    Case("GET /healthz", None),
    Case("GET /readyz", None),
    Case("GET /openapi.json", None),
    Case("POST /keys", "admin", request=GRANT),
    Case("GET /keys", "admin", a_key),
    Case("GET /keys/{key_id}", "admin", a_key),
    Case("POST /keys/{key_id}/rotate", "admin", a_key),
    Case("DELETE /keys/{key_id}", "admin", a_key),
    Case("GET /usage", "gateway", an_amount),
    Case("GET /usage/calls", "admin", a_call),
    Case("GET /usage/calls", "admin", a_run_with_a_call, {"params": {"run": ID}}),
    Case("GET /usage/breakdown", "admin", an_amount, plain=("by", "since")),
    Case("GET /audit/export", "audit", a_key, plain=("after",)),
    Case("GET /audit/export", "audit", a_run_with_a_call, {"params": {"run": ID}}),
    Case("POST /audit/checkpoints", "audit", the_tenant),
    Case("POST /audit/verify", "audit", the_tenant),
    Case("POST /audit/verify", "audit", a_checkpoint, lambda owner: {"json": owner.notes | {"tenant": ID}}),
    Case("GET /audit/public-key", "audit"),
    Case("GET /alerts", "admin", a_stopped_key, plain=("open",)),
    Case("GET /switches", "admin", a_stopped_key),
    Case("POST /switches", "admin", a_key, {"json": {"kind": "key", "target": ID, "reason": "r"}}),
    Case("DELETE /switches/{kind}", "admin", a_stopped_key, {"params": {"target": ID}}, "/switches/key"),
    Case("POST /tenants", "admin", request=lambda _: {"json": {"name": unique("team")}}, operator=True),
    Case("GET /tenants", "admin", the_tenant, {"params": {"limit": 1000}}, operator=True),
    Case("GET /tenants/{name}", "admin", the_tenant, operator=True),
    Case("PATCH /tenants/{name}", "admin", the_tenant, {"json": {"monthly_budget": 9}}, operator=True),
    Case("DELETE /tenants/{name}", "admin", the_tenant, operator=True),
    Case("POST /tenants/{name}/restore", "admin", the_tenant, operator=True),
    Case("POST /tenants/{name}/keys", "admin", the_tenant, GRANT, operator=True),
]
