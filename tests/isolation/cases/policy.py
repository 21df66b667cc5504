from tests.isolation.cases.runs import a_run
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique
from tests.support.spending import spend

NO_RULES = {"json": {"text": ""}}


def a_revision(owner):
    return owner.ok("PUT", "/policy", {"text": f"// {unique('rules')}"})["version"]


def a_replaced_revision(owner):
    version = a_revision(owner)
    a_revision(owner)
    return version


def an_event(owner):
    """Each tenant counts its own events, so the stranger's has the same number and other content."""
    spend(owner.gateway, owner.name, 1, run=(run := a_run(owner)))
    owner.notes = {"url": f"/policy/decisions/{owner.gateway.events(owner.name)[-1]['seq']}"}
    return run


CASES = [
    Case("GET /policy", "admin", a_revision),
    Case("PUT /policy", "admin", request=NO_RULES),
    Case("POST /policy/test", "admin", request=NO_RULES),
    Case("GET /policy/revisions", "admin", a_revision),
    Case("GET /policy/revisions/{name}", "admin", a_revision),
    Case("POST /policy/rollback", "admin", a_replaced_revision, {"json": {"to": ID}}),
    Case("GET /policy/decisions/{seq}", "admin", an_event, lambda owner: owner.notes),
    Case("POST /policy/replay", "admin", request=NO_RULES),
    Case("GET /policy/suggestions", "admin"),
    Case("GET /audit/runs/{run_id}", "audit", a_run),
]
