from tests.isolation.gate import ID, Case


def a_run(owner):
    return owner.ok("POST", "/runs", {"input": "Pay the invoice."})["id"]


CASES = [
    Case("POST /runs", "runs", a_run, {"json": {"parent": ID}}),
    Case("GET /runs", "runs", a_run),
    Case("GET /runs/{run_id}", "runs", a_run),
    Case("POST /runs/{run_id}/renew", "runs", a_run),
    Case("POST /runs/{run_id}/end", "runs", a_run),
]
