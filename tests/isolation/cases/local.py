from tests.isolation.cases.runs import a_run
from tests.isolation.gate import ID, Case

#: The gateway ends a call with this key at once, in place of waiting for a function to run.
REFUSED = {"json": {"tool": "t"}, "headers": {"x-tallygate-run": ID, "idempotency-key": "k" * 600}}

CASES = [
    Case("POST /actions", "mcp", a_run, REFUSED, shows="invalid_key"),
    Case("POST /actions/outcome", "mcp", request={"json": {"id": "act_1", "text": "done"}}),
]
