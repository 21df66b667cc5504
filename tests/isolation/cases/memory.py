from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import tenants
from tallygate.store import let_workers_catch_up
from tests.isolation.cases.runs import a_run
from tests.isolation.gate import ID, Case
from tests.support.mcp_team import Wire, said


def a_held_note(owner):
    installation = owner.gateway.installation
    with installation.database.transaction(owner.name) as tx:
        tenants.save(tx, installation.vault, COMMAND_LINE, TenantSettings(memory={"consent": "user"}))
    let_workers_catch_up()
    key = owner.gateway.key(owner.name, "mcp", users=[owner.user])
    wire = Wire(owner.gateway.http, "/mcp/memory", key, "stateless", {})
    return said(wire.call("remember", text="Likes green tea"))["id"]


def keeps_its_note(owner):
    return len(owner.ok("GET", "/memory/notes")["items"]) == 1


CASES = [
    Case("GET /memory/notes", "approve", a_held_note, plain=("status", "user")),
    Case("GET /memory/notes/{note_id}", "approve", a_held_note),
    Case("POST /memory/notes/{note_id}/commit", "approve", a_held_note),
    Case("POST /memory/notes/{note_id}/reject", "approve", a_held_note),
    Case("DELETE /memory/notes/{note_id}", "approve", a_held_note),
    Case("GET /memory/consent", "approve"),
    # A party's key has an agent's scopes too, so it gets no say.
    Case("PUT /memory/consent", "approve", request={"json": {"choice": "nothing"}}, status=403),
    Case("POST /erasures", "admin", a_held_note, {"json": {"user": "ann"}}, intact=keeps_its_note),
    Case("POST /erasures", "admin", a_run, {"json": {"run": ID}}),
]
