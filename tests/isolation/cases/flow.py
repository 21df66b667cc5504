from tests.isolation.cases.runs import a_run
from tests.isolation.gate import Case

CASES = [Case("GET /runs/{run_id}/labels", "runs", a_run)]
