from tests.isolation.cases.admin import a_stopped_key
from tests.isolation.cases.runs import a_run
from tests.isolation.gate import Case


def an_alert(owner):
    a_stopped_key(owner)
    return owner.ok("GET", "/alerts")["items"][0]["id"]


def a_reported_run(owner):
    owner.ok("POST", f"/runs/{(run := a_run(owner))}/reports", {})
    return run


CASES = [
    Case("POST /alerts/{alert_id}/acknowledge", "admin", an_alert),
    Case("POST /runs/{run_id}/reports", "runs", a_run, {"json": {}}),
    Case("GET /runs/{run_id}/reports", "admin", a_reported_run),
]
