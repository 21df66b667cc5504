from tests.isolation.gate import ID, Case
from tests.isolation.world import unique

SERIES = ("dataset", "variant")


def a_run(owner):
    """The second of its series, with a failure."""
    submission = {"dataset": unique("dataset"), "results": [{"id": "one", "passed": False}]}
    owner.ok("POST", "/evals/runs", submission)
    return owner.ok("POST", "/evals/runs", submission)["id"]


def a_failure(owner):
    dataset = owner.ok("GET", f"/evals/runs/{a_run(owner)}")["dataset"]
    return owner.ok("GET", f"/evals/failures?dataset={dataset}")["items"][0]["id"]


def a_cost(owner):
    owner.ok("POST", "/evals/runs", {"dataset": "dear", "cost": "7.654321"})
    return "7.654321"


CASES = [
    Case("POST /evals/runs", "evals", request={"json": {}}),
    Case("GET /evals/runs", "evals", a_run, plain=SERIES),
    Case("GET /evals/runs/{run_id}", "evals", a_run),
    Case("GET /evals/runs/{run_id}/comparison", "evals", a_run),
    Case("GET /evals/runs/{run_id}/comparison", "evals", a_run, {"params": {"against": ID}}),
    Case("POST /evals/runs/{run_id}/baseline", "admin", a_run),
    Case("DELETE /evals/runs/{run_id}", "admin", a_run),
    Case("GET /evals/failures", "evals", a_failure, plain=(*SERIES, "fixed")),
    Case("POST /evals/failures/{failure_id}/triage", "admin", a_failure, {"json": {"triage": "real"}}),
    Case("GET /evals/trends", "evals", a_cost, {"params": {"dataset": "dear"}}, plain=SERIES),
]
