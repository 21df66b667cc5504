from tests.isolation.cases.admin import a_call, a_key, the_tenant
from tests.isolation.gate import Case

CAUGHT_UP = {"params": {"seconds": 0}}

CASES = [
    Case("GET /metrics", "admin", the_tenant, operator=True),
    Case("GET /usage/calls.csv", "admin", a_call, plain=("since", "until")),
    Case("GET /audit/stream", "audit", a_key, CAUGHT_UP, plain=("after",)),
    Case("POST /audit/stream/all", "audit", a_key, CAUGHT_UP, operator=True),
]
