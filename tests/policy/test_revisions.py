import pytest

from tests.policy.queries import EVERYTHING
from tests.support.admin import Api
from tests.support.gateway import Gateway, bearer
from tests.support.provider import provider
from tests.support.waiting import eventually

CLOSED = f"forbid {EVERYTHING};"
IS_OPEN = "open: {tool: a/b, expect: allow}"


def may_call_a_model(gateway, key):
    request = {"model": "openai/any", "messages": [{"role": "user", "content": "Hello."}]}
    status = gateway.http.post("/v1/chat/completions", json=request, headers=bearer(key)).status_code
    return {200: True, 403: False}[status]


def test_an_admin_activates_and_rolls_back(gateway):
    tenant = gateway.tenant()
    admin = Api(gateway, gateway.key(tenant, "admin", "gateway"))
    base = admin.ok("GET", "/policy")
    assert admin.refused("POST", "/policy/rollback") == (409, "conflict")
    for bad in ({"text": "forbid"}, {"text": CLOSED, "tests": IS_OPEN}):
        assert admin.refused("PUT", "/policy", bad) == (400, "invalid_config")
    assert admin.ok("POST", "/policy/test", {"text": "", "tests": IS_OPEN})["tests"] == 1
    assert admin.ok("GET", "/policy") == base

    closed = admin.ok("PUT", "/policy", {"text": CLOSED})
    assert admin.ok("PUT", "/policy", {"text": CLOSED}) == closed
    assert not may_call_a_model(gateway, admin.key)
    assert admin.ok("POST", "/policy/rollback")["version"] == base["version"] != closed["version"]
    assert may_call_a_model(gateway, admin.key)
    assert admin.ok("POST", "/policy/rollback", {"to": 1})["text"] == CLOSED
    assert admin.refused("POST", "/policy/rollback", {"to": "9"}) == (404, "not_found")

    first = admin.ok("GET", "/policy/revisions?limit=3")
    rest = admin.ok("GET", f"/policy/revisions?limit=3&cursor={first['next']}")
    assert [revision["number"] for revision in first["items"] + rest["items"]] == [3, 2, 1, 0]
    changes = [event["action"] for event in gateway.events(tenant) if event["action"].startswith("policy.")]
    assert changes == ["policy.activate", "policy.rollback", "policy.rollback"]


@pytest.fixture
def declared(tmp_path):
    (tmp_path / "acme.cedar").write_text(CLOSED, "utf-8-sig")
    tenants = {"tenants": {"acme": {"policy": "acme.cedar"}}}
    with provider() as model, Gateway(tmp_path, tenants | model.config()) as gateway:
        yield gateway


def test_the_file_is_followed_and_a_bad_one_changes_nothing(declared):
    rules, tests = declared.folder / "acme.cedar", declared.folder / "acme.tests.yaml"
    admin = Api(declared.start(), declared.key("acme", "admin", "gateway"))
    assert not may_call_a_model(declared, admin.key)
    assert admin.refused("PUT", "/policy", {"text": ""}) == (409, "managed_by_config")
    assert admin.refused("POST", "/policy/rollback") == (409, "managed_by_config")

    tests.write_text(IS_OPEN)
    eventually(lambda: "acme.tests.yaml:1: open: expected allow" in declared.log())
    assert admin.ok("GET", "/policy")["number"] == 1
    rules.write_text("// Nothing yet.")
    eventually(lambda: may_call_a_model(declared, admin.key))

    assert declared.cli("policy", "rollback", "acme")["text"] == CLOSED
    declared.stop()
    assert not may_call_a_model(declared.start(), admin.key)
    assert [r["author"] for r in declared.cli("policy", "list", "acme")["items"][:3]] == [
        "cli",
        "config",
        "config",
    ]


def test_commands_name_the_file_and_line_of_a_mistake(declared):
    rules = declared.folder / "acme.cedar"
    assert declared.cli("policy", "test", rules)["rules"] == 1
    rules.write_text(f"{CLOSED}\nforbid (principal action);")
    for command in (("config", "check"), ("policy", "test", rules)):
        done = declared.run(*command)
        assert done.returncode == 1
        assert "acme.cedar:2: this is not valid Cedar" in done.stderr
    rules.unlink()
    assert "tallygate.yaml:4: tenants.acme.policy: cannot read" in declared.run("config", "check").stderr
