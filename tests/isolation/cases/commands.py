"""The routes that were made for commands."""

from tests.isolation.cases.a2a import a_reviewed_remote
from tests.isolation.cases.admin import the_tenant
from tests.isolation.cases.agents import a_run, an_agent
from tests.isolation.cases.credentials import a_connection
from tests.isolation.cases.incidents import NOTE, ONE, an_incident
from tests.isolation.cases.observe import a_past_window
from tests.isolation.cases.skills import a_skill
from tests.isolation.gate import ID, Case

REPLAY = {"suite": "0", "passed": 1, "failed": 0, "harmed": []}
BATCH = {"model": "openai/any", "instructions": "Label.", "budget": "1", "max_tokens": 5, "examples": []}


def its_chain(owner):
    owner.notes = {"anchors": [[owner.name, 1, owner.gateway.events(owner.name)[0]["hash"]]]}
    return owner.name


CASES = [
    Case("GET /runs/{run_id}/conversation", "runs", a_run),
    Case("GET /runs/{run_id}/log", "runs", a_run, plain=("after",)),
    Case("GET /remotes/{name}/review", "admin", a_reviewed_remote),
    Case("GET /skills/{name}/release", "admin", a_skill),
    Case("POST /skills/{name}/export", "admin", a_skill, {"params": {"version": 1}}),
    Case("POST /rechecks/cases", "admin", a_skill, {"json": {"kind": "skill", "name": ID}}, status=400),
    Case("POST /rechecks/packages", "admin", status=400),
    Case("GET /knowledge/upload-rules", "admin"),
    Case("GET /evals/agents/{name}", "admin", an_agent),
    Case("GET /evals/model", "admin", the_tenant, {"params": {"name": "openai/any"}}, plain=("chat",)),
    Case("POST /evals/labels", "admin", request={"json": BATCH}),
    Case("GET /regressions", "admin", the_tenant),
    Case("GET /regressions/setup", "admin", an_agent),
    Case(f"POST {ONE}/replays", "admin", an_incident, {"json": REPLAY}),
    Case(f"POST {ONE}/cases/{{run}}/drop", "admin", an_incident, NOTE, status=404),
    Case("GET /observe/tenants", "admin", a_past_window),
    Case("GET /observe/report", "admin", a_past_window),
    Case("PUT /tenants/{name}/observe", "admin", the_tenant, {"json": {"until": "2s"}}, operator=True),
    Case("DELETE /tenants/{name}/observe", "admin", the_tenant, operator=True),
    Case("GET /secrets", "admin", operator=True),
    Case("POST /disconnections", "admin", a_connection, {"json": {"server": ID, "user": "ann"}}),
    Case("POST /audit/checkpoints/export", "audit", operator=True, status=400),
    Case("POST /audit/verify/anchors", "audit", its_chain, lambda owner: {"json": owner.notes}),
]
