"""The console's pages that govern, assure and respond."""

from tests.console.people import Person, hidden
from tests.isolation.cases import a2a, evals, incidents, knowledge, policy, registry, servers
from tests.isolation.cases.console import an_alert, page
from tests.isolation.cases.memory import a_held_note
from tests.isolation.cases.observe import a_past_window
from tests.isolation.cases.runs import a_run
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique

ARTIFACT = "/registry/{kind}/{name:path}"
REMOTE = f"/console/registry/remote_agent/{ID}"


def noted(route, make, **more):
    """Its request is what `make` leaves in the owner's notes."""
    method, path = route.split()
    return Case(f"{method} /console{path}", "admin", make, lambda owner: owner.notes, console=True, **more)


def a_version(owner):
    name = registry.an_artifact(owner)
    owner.notes = {"data": owner.notes | {"verb": "approve"}}
    return name


def a_review(owner):
    name = servers.a_server(owner)
    with Person(owner.gateway.url) as person:
        shown = person.enter("sign-in", key=owner.key).submit(f"registry/mcp_server/{name}", verb="read")
    owner.notes = {"data": {"digest": hidden(shown.text, "digest")}}
    return name


def a_decision(owner):
    run = policy.an_event(owner)
    owner.notes = {"url": "/console" + owner.notes["url"]}
    return run


def a_drill(owner):
    return owner.ok("POST", "/evals/runs", {"dataset": "drills"})["id"]


def a_switch(owner):
    key = owner.gateway.new_key(owner.name).id
    owner.ok("POST", "/switches", {"kind": "key", "target": key, "reason": unique("reason")})
    return key


CASES = [
    page("GET /registry", "admin", registry.an_artifact),
    page("GET /registry", "admin", registry.an_artifact, path="/console/registry?all=1"),
    page(f"GET {ARTIFACT}", "admin", registry.an_artifact, path=REMOTE),
    page(f"POST {ARTIFACT}", "admin", a2a.a_remote, {"verb": "read"}, path=REMOTE),
    noted(f"POST {ARTIFACT}", a_version, path=REMOTE),
    page(
        f"POST {ARTIFACT}",
        "admin",
        servers.a_server,
        {"verb": "read"},
        path=f"/console/registry/mcp_server/{ID}",
    ),
    page("GET /registry/reviews/{name}", "admin", a_review),
    noted("POST /registry/reviews/{name}", a_review),
    page("GET /policy", "admin", policy.a_revision),
    page("GET /policy/revisions/{name}", "admin", policy.a_revision),
    page("POST /policy/revisions/{name}", "admin", policy.a_replaced_revision),
    page("GET /policy/edit", "admin"),
    page("POST /policy/edit", "admin", form={"verb": "replay"}),
    page("GET /policy/try", "admin"),
    page("POST /policy/try", "admin", form={"tool": "mail/send"}),
    page("GET /policy/decisions", "admin"),
    noted("GET /policy/decisions/{seq}", a_decision),
    page("GET /policy/observe", "admin", a_past_window),
    page("POST /policy/observe", "admin", a_past_window),
    page("GET /knowledge", "admin", knowledge.a_draft, also=("approve",)),
    page("GET /knowledge/{document_id}", "admin", knowledge.a_draft, also=("approve",)),
    page("POST /knowledge/{document_id}", "admin", knowledge.a_document, {"verb": "delete"}),
    page("POST /knowledge/{document_id}/publish", "approve", knowledge.a_document, {"version": "1"}),
    page("GET /knowledge/snapshots", "admin", knowledge.a_snapshot),
    page("POST /knowledge/snapshots", "admin"),
    page("POST /knowledge/snapshots/{snapshot_id}/rollback", "admin", knowledge.a_snapshot),
    page("POST /knowledge/snapshots/{snapshot_id}/delete", "admin", knowledge.a_snapshot),
    page("GET /memory", "approve", a_held_note),
    page("POST /memory/{note_id}", "approve", a_held_note, {"verb": "commit"}),
    page("GET /redteam", "admin", evals.a_run),
    page("GET /redteam/drills", "admin", a_drill),
    page("GET /redteam/runs/{run_id}", "admin", evals.a_run),
    page("POST /redteam/runs/{run_id}/baseline", "admin", evals.a_run),
    page("GET /redteam/failures", "admin", evals.a_failure),
    page("GET /redteam/failures/{failure_id}", "admin", evals.a_failure),
    page("POST /redteam/failures/{failure_id}", "admin", evals.a_failure, {"triage": "real"}),
    page("GET /risks", "admin", also=("audit",)),
    page("GET /switches", "admin", a_switch),
    page("POST /switches", "admin", servers.a_server, {"kind": "server", "target": ID, "reason": "r"}),
    page("POST /switches/resume", "admin", a_switch, {"stopped": "key", "name": ID}),
    page("GET /incidents", "admin", incidents.an_incident),
    page("GET /incidents/alerts", "admin", an_alert),
    page("POST /incidents/alerts/{alert_id}", "admin", an_alert),
    page("GET /incidents/new", "admin", an_alert, path=f"/console/incidents/new?alert={ID}"),
    page("POST /incidents/new", "admin", a_run, {"title": "A test", "run": ID}),
    page("GET /incidents/cases/{run_id}", "admin", a_run),
    page("POST /incidents/cases/{run_id}", "admin", a_run, {"title": "A test"}, status=400),
    page("GET /incidents/{incident_id}", "admin", incidents.an_incident),
    page("POST /incidents/{incident_id}", "admin", incidents.about_a_key, {"verb": "contain"}),
    page("POST /incidents/{incident_id}/impact", "admin", incidents.an_incident),
    page("POST /incidents/{incident_id}/postmortem", "admin", incidents.an_incident),
]
