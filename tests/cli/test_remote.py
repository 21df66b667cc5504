import json

import pytest

from tallygate.cli.api import Api
from tallygate.cli.tree import catalog, table
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tests.cli.laptops import laptop_of
from tests.isolation.cases import admin, approvals, evals, knowledge, operations, servers, skills
from tests.support.commands import Commands
from tests.support.gateway import Gateway


def test_an_admin_manages_keys_and_switches(team, laptop, alike):
    made = laptop.cli(
        "key", "create", team.name, "--scope", "mcp", "--expires", "1d", "--monthly-budget", "5"
    )
    assert laptop.cli("key", "rotate", made["id"])["key"] != made["key"]
    laptop.cli("stop", "key", made["id"], "--tenant", team.name, "--reason", "leaked")
    assert alike("switches", team.name)["items"][0]["target"] == made["id"]
    assert len(alike("key", "list", team.name)["items"]) == 2
    [alert] = alike("alerts", team.name, "--open")["items"]
    assert laptop.cli("alerts", "--acknowledge", alert["id"])["items"][0]["acknowledged_at"]
    assert not laptop.cli("resume", "key", made["id"], "--tenant", team.name)["still_stopped"]
    assert laptop.cli("key", "revoke", made["id"])["status"] == "revoked"


def test_the_operator_makes_a_tenants_first_key(team, tmp_path):
    with laptop_of(tmp_path, team.gateway.url, team.gateway.key(SYSTEM, "admin")) as laptop:
        made = laptop.cli("key", "create", team.name, "--scope", "admin")
        assert laptop.run("stop", "writes", "--tenant", team.name, "--reason", "r").returncode == 1
    assert team.ok("GET", f"/keys/{made['id']}")["tenant"] == team.name


@pytest.mark.parametrize(
    "words", ["stop writes --reason r --tenant other", "key create other --scope mcp", "approval list other"]
)
def test_an_order_for_another_tenant_is_not_carried_out_on_the_keys_own(team, laptop, words):
    done = laptop.run(*words.split())
    assert (done.returncode, f"this key is for '{team.name}', not 'other'" in done.stderr) == (1, True)
    assert (team.ok("GET", "/switches")["items"], len(team.ok("GET", "/keys")["items"])) == ([], 1)


def test_a_reviewer_answers_requests_and_resolves_writes(team, laptop, alike):
    request, write = approvals.a_request(team), operations.a_lost_write(team)
    assert request in [one["id"] for one in alike("approval", "list", team.name)["items"]]
    alike("approval", "show", request)
    assert laptop.cli("approval", "approve", request, "--reason", "fine")["status"] == "granted"
    assert alike("operation", "list", team.name)["items"][0]["id"] == write
    laptop.cli("operation", "resolve", team.name, write, "--happened")
    assert alike("operation", "list", team.name)["items"] == []


def test_usage_and_runs(team, laptop, alike):
    run = admin.a_run_with_a_call(team)
    assert alike("usage", team.name)["calls"] == len(alike("usage", team.name, "--calls")["items"]) == 1
    alike("usage", team.name, "--by", "model", "--since", "1h")
    assert alike("run", "list", team.name)["items"][0]["id"] == run
    alike("run", "show", run, "--tenant", team.name)
    alike("audit", "explain", run, "--tenant", team.name)
    assert laptop.cli("run", "end", run)["status"] == "ended"


def test_yes_pins_the_last_review_of_a_server(team, laptop, alike):
    name = servers.a_server(team)
    which, artifact = f"{team.name}/{name}", f"{team.name}/mcp_server/{name}"
    digest = laptop.cli("server", "review", which)["digest"]
    assert "not the digest" in laptop.run("server", "approve", which, "--yes", "--digest", "0" * 64).stderr
    (laptop.folder / "c.yaml").write_text("tools: {read: {effect: read}}")
    pinned = laptop.cli("server", "approve", which, "--yes", "--contracts", "c.yaml")
    assert (pinned["review"]["digest"], "read" in pinned["without_contract"]) == (digest, False)
    assert len(team.gateway.events(team.name, "server.review")) == 1
    alike("registry", "list", team.name, "--kind", "mcp_server")
    assert alike("server", "list", team.name)["items"][0]["tools"]
    for verb in ("show", "diff", "history", "sbom"):
        alike("registry", verb, artifact)
    assert laptop.cli("server", "withdraw", team.name)["items"][0]["tools"] == []
    assert laptop.cli("registry", "approve", artifact, "--version", "1", "--yes")["status"] == "approved"
    assert laptop.cli("registry", "withdraw", artifact)["version"] is None


def test_policy(team, laptop, alike):
    admin.a_call(team)
    alike("policy", "explain", f"{team.name}/{team.gateway.events(team.name)[-1]['seq']}")
    file = laptop.folder / "rules.cedar"
    file.write_text("forbid (principal, action, resource);")
    alike("policy", "replay", team.name, file)
    revision = laptop.cli("policy", "activate", team.name, file)
    assert alike("policy", "show", team.name) == revision
    alike("policy", "list", team.name)
    alike("policy", "suggest", team.name)
    assert laptop.cli("policy", "rollback", team.name)["number"] == revision["number"] + 1


def test_knowledge(team, laptop, alike):
    document = knowledge.a_draft(team)
    snapshot = laptop.cli("knowledge", "snapshot", "take", team.name)["id"]
    alike("knowledge", "show", team.name, document)
    laptop.cli("knowledge", "publish", team.name, document)
    assert laptop.cli("knowledge", "share", team.name, document, "--user", "kim")["users"] == ["kim"]
    assert laptop.cli("knowledge", "snapshot", "rollback", team.name, snapshot)["changed"] == 1
    alike("knowledge", "snapshot", "list", team.name)
    laptop.cli("knowledge", "delete", team.name, document, "--yes")
    assert alike("knowledge", "list", team.name)["items"] == []


def test_skills(team, laptop, alike):
    name = skills.a_skill(team)
    digest = alike("skill", "show", f"{team.name}/{name}")["digest"]
    assert (
        laptop.cli("skill", "approve", f"{team.name}/{name}", "--yes", "--digest", digest)["digest"] == digest
    )
    (folder := laptop.folder / "notes").mkdir()
    (folder / "SKILL.md").write_text("---\nname: notes\ndescription: Takes notes.\n---\nBe brief.\n")
    assert laptop.cli("skill", "add", team.name, folder, "--yes")["state"] == "approved"
    assert len(alike("skill", "list", team.name)["items"]) == 2
    assert laptop.cli("skill", "delete", f"{team.name}/notes", "--yes")["removed"]


def test_evals(team, laptop, alike):
    failure = evals.a_failure(team)
    run = alike("eval", "list", team.name)["items"][0]["id"]
    alike("eval", "show", run, "--tenant", team.name)
    assert laptop.cli("eval", "baseline", run)["pinned"]
    laptop.cli("eval", "triage", failure, "accepted", "--reason", "Known.")
    assert alike("eval", "failures", team.name)["items"][0]["triage"] == "accepted"
    alike("eval", "trends", team.name)


def test_incidents(team, laptop, alike):
    key = admin.a_key(team)
    first, second = (
        laptop.cli("incident", "open", team.name, "A leak", "--key", key)["id"] for _ in range(2)
    )
    laptop.cli("incident", "scope", first, "--key", key, "--since", "2h")
    laptop.cli("incident", "note", first, "Found in a log.")
    assert laptop.cli("incident", "contain", first)["switches"]
    assert laptop.cli("incident", "revoke", first)["items"] == [key]
    assert "Found in a log." in str(alike("incident", "show", first))
    alike("incident", "affected", first)
    assert "A leak" in laptop.cli("incident", "postmortem", first)["markdown"]
    assert "replay" in laptop.run("incident", "recover", first).stderr
    assert laptop.cli("incident", "close", second)["stage"] == "closed"
    assert len(alike("incident", "list", team.name)["items"]) == 2


@pytest.mark.long
def test_exports_are_whole_and_go_on_from_a_cursor(team, tmp_path):
    admin.a_call(team)
    with laptop_of(tmp_path, team.gateway.url, team.key, Gateway) as laptop:
        key = laptop.cli("audit", "public-key")["public_key"]
        (tmp_path / "signed.json").write_text(laptop.run("audit", "checkpoint", team.name).stdout)
        (tmp_path / "audit.jsonl").write_text(laptop.run("audit", "export", team.name).stdout)
        checked = ("--file", "audit.jsonl", "--checkpoint", "signed.json", "--public-key", key)
        assert laptop.cli("audit", "verify", *checked)["ok"]
        lines = [laptop.run("audit", "export", team.name, "--cursor", "place").stdout for _ in range(2)]
        assert [json.loads(line) for line in "".join(lines).splitlines()] == team.gateway.events(team.name)
        sheet = laptop.run("usage", team.name, "--csv").stdout
        assert (sheet, sheet.count("\n")) == (team.gateway.run("usage", team.name, "--csv").stdout, 2)


def test_a_list_is_read_page_by_page(team, laptop, monkeypatch):
    monkeypatch.setattr("tallygate.cli.gateway.MAX_ITEMS", 2)
    made = {team.key_id, *(admin.a_key(team) for _ in range(3))}
    assert {key["id"] for key in laptop.cli("key", "list", team.name)["items"]} == made


def test_what_belongs_on_the_host_says_why_and_touches_no_local_database(laptop):
    staying = {path: catalog.reason_to_stay(path) for path, one in table.commands().items() if one.examples}
    for path, reason in staying.items():
        if reason:
            done = laptop.run(*path.split(), "--json")
            assert (json.loads(done.stdout)["error"]["code"], reason in done.stderr) == ("local_only", True)
    assert "does not work remotely" in laptop.run("exec", "true").stderr


def test_what_needs_no_gateway_says_so_and_goes_on(laptop):
    done = laptop.run("init")
    assert (done.returncode, "does not use the gateway" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({"TALLYGATE_ADMIN_KEY": ""}, "is empty"),
        ({"TALLYGATE_ADMIN_KEY": "ak_wrong"}, "key"),
        ({"TALLYGATE_URL": ""}, "TALLYGATE_URL is not"),
        ({"TALLYGATE_URL": "gateway"}, "not a web address"),
    ],
)
def test_a_wrong_setting_is_named(laptop, env, said):
    done = laptop.run("alerts", env=env)
    assert (done.returncode, said in done.stderr) == (1, True)


def test_an_id_cannot_lead_to_another_route(team, laptop):
    for key_id in ("..", f"../keys/{team.key_id}", f"{team.key_id}?x"):
        assert laptop.run("key", "revoke", key_id).returncode == 1
    assert team.ok("GET", f"/keys/{team.key_id}")["status"] == "active"


def test_plain_http_to_another_machine_must_be_asked_for(monkeypatch):
    monkeypatch.setenv("TALLYGATE_ADMIN_KEY", "ak_fake")
    monkeypatch.setenv("TALLYGATE_URL", "http://gateway.invalid")
    with pytest.raises(Refusal, match="unencrypted"):
        Api.from_environment(None)
    monkeypatch.setenv("TALLYGATE_ALLOW_HTTP", "1")
    assert Api.from_environment(None).url == "http://gateway.invalid"


def test_an_agents_variables_leave_commands_local(tmp_path):
    with Commands(
        tmp_path, env={"TALLYGATE_URL": "https://gateway.invalid", "TALLYGATE_KEY": "ak_x"}
    ) as shell:
        done = shell.run("key", "create", "default", "--scope", "mcp")
    assert (done.returncode, "acts on the local database" in done.stderr) == (0, True)
