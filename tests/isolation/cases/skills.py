from tests.isolation.cases.hub import rpc
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique
from tests.skills.support import files_of, zipped
from tests.support.gateway import bearer


def a_skill(owner):
    name = unique("skill")
    key = bearer(owner.gateway.key(owner.name, "admin"))
    added = owner.gateway.http.post("/skills", content=zipped(files_of(name)), headers=key)
    owner.ok("POST", f"/registry/skill/{name}/approve", {"digest": added.json()["digest"]})
    return name


CASES = [
    Case("POST /skills", "admin", request={"content": zipped(files_of("notes"))}),
    Case("GET /skills/{name}/archive", "admin", a_skill, plain=("version",)),
    Case("GET /skills/{name}", "admin", a_skill, plain=("version",)),
    Case("DELETE /skills/{name}", "admin", a_skill),
    Case("POST /mcp", "mcp", a_skill, rpc("skills/list")),
    Case("POST /mcp", "mcp", a_skill, rpc("skills/get", uri=f"skill://{ID}/SKILL.md"), shows="sha256:"),
    Case("POST /mcp", "mcp", a_skill, rpc("resources/read", uri=f"skill://{ID}/SKILL.md"), shows="decisions"),
]
