from tests.isolation.gate import Case

ONE = "/incidents/{incident_id}"
OPENING = {"title": "A test", "subject": {"since": "1h"}}
NOTE = {"json": {"text": "Seen."}}


def an_incident(owner):
    return owner.ok("POST", "/incidents", OPENING)["id"]


def about_a_key(owner):
    subject = {"key": owner.gateway.new_key(owner.name).id}
    return owner.ok("POST", "/incidents", OPENING | {"subject": subject})["id"]


CASES = [
    Case("POST /incidents", "admin", request={"json": OPENING}),
    Case("GET /incidents", "admin", an_incident),
    *(
        Case(f"GET {ONE}{part}", "admin", an_incident)
        for part in ("", "/affected", "/effects", "/postmortem")
    ),
    Case(f"GET {ONE}/tenants", "admin", an_incident, plain=("own",), operator=True),
    Case(f"PUT {ONE}/subject", "admin", an_incident, {"json": {"since": "2h"}}),
    Case(f"POST {ONE}/notes", "admin", an_incident, NOTE),
    *(
        Case(f"POST {ONE}/{step}", "admin", about_a_key, {"json": {}})
        for step in ("contain", "revoke", "rotate")
    ),
    *(Case(f"POST {ONE}/{step}", "admin", an_incident) for step in ("evidence", "close")),
    Case(f"POST {ONE}/purge", "admin", an_incident, {"json": {"runs": True}}, status=409),
    Case(f"POST {ONE}/recover", "admin", an_incident, status=409),
    Case(f"POST {ONE}/cases", "admin", an_incident, {"json": {"run": "run_0"}}, status=404),
    Case(f"POST {ONE}/effects/{{operation_id}}/compensated", "admin", an_incident, NOTE, status=404),
]
