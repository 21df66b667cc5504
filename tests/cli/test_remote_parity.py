"""Commands that run the API's endpoints, on a laptop and on the gateway's machine."""

import json

import pytest

from tallygate.cli.api import Api
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Unavailable
from tests.cli.laptops import laptop_of
from tests.incident.shop import CAREFUL, INJECTION, Shop
from tests.isolation.cases import a2a, admin, agents, credentials, incidents, memory, observe, skills
from tests.skills.support import CASE
from tests.supply.samples import advisory
from tests.support import needs
from tests.support.commands import Commands
from tests.support.gateway import Gateway
from tests.support.waiting import eventually

#: What to make, and commands about it. `{t}` is the tenant, and `{id}` what was made.
READS = {
    "agent": (
        agents.a_run,
        "agent list {t}",
        "agent show {id} --tenant {t}",
        "agent follow {id} --tenant {t}",
    ),
    "memory": (memory.a_held_note, "memory list {t} --user ann --status held", "memory show {t} {id}"),
    "remote": (a2a.a_reviewed_remote, "remote list {t}"),
    "observe": (observe.a_past_window, "observe status {t}", "observe report {t}"),
    "incident": (incidents.an_incident, "incident effects {id}", "incident cases {t}"),
}
OPERATORS = (
    "tenant list",
    "tenant create other",
    "tenant set {t} --monthly-budget 9",
    "tenant restore {t}",
    "observe start {t} --until 1h",
    "observe stop {t}",
    "secret list",
    "audit send",
    "incident affected inc_0 --all-tenants",
)


def code_of(done):
    return json.loads(done.stdout)["error"]["code"]


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture
def operator(team, tmp_path):
    with laptop_of(tmp_path, team.gateway.url, team.gateway.key(SYSTEM, "admin", "audit")) as laptop:
        yield laptop


@pytest.mark.parametrize("area", READS)
def test_reads_print_the_same(team, alike, area):
    make, *commands = READS[area]
    made = make(team)
    for command in commands:
        alike(*command.format(t=team.name, id=made).split())


def test_a_tenants_key_does_nothing_that_is_the_operators(team, laptop):
    for command in OPERATORS:
        assert code_of(laptop.run(*command.format(t=team.name).split(), "--json")) == "wrong_key_holder", (
            command
        )


def test_a_key_does_no_more_than_its_scopes_allow(team, tmp_path):
    (tmp_path / "labels.csv").write_text("input,expected\nhi,ok\n")
    commands = ("eval run labels.csv --model openai/any", "incident cases {t}", "skill export {t}/x --dir .")
    with laptop_of(tmp_path, team.gateway.url, team.gateway.key(team.name, "evals", "gateway")) as laptop:
        for command in (*commands, "tool list --tenant {t}", "memory list {t}", "agent list"):
            assert code_of(laptop.run(*command.format(t=team.name).split(), "--json")) == "missing_scope"
    with laptop_of(
        tmp_path, team.gateway.url, team.gateway.key(team.name, "admin", "evals", monthly_budget=1)
    ) as capped:
        assert code_of(capped.run(*commands[0].split(), "--json")) == "key_has_caps"


def test_a_reviewer_does_not_see_the_notes_that_the_operator_does(team, tmp_path):
    note = memory.a_held_note(team)
    with laptop_of(tmp_path, team.gateway.url, team.gateway.key(team.name, "approve", "admin")) as laptop:
        assert laptop.cli("memory", "list", team.name, "--user", "ann")["items"] == []
        assert laptop.run("memory", "delete", team.name, note).returncode == 1
        assert sum(laptop.cli("erase", team.name, "--user", "ann", "--yes")["erased"].values())


def test_the_operator_manages_tenants(team, operator):
    name, incident = f"{team.name}-2", incidents.an_incident(team)
    operator.cli("tenant", "create", name, "--monthly-budget", "7", "--model", "openai/*")
    assert operator.cli("tenant", "set", name, "--spend-guard", "alert")["monthly_budget"] == "7"
    assert operator.cli("observe", "start", name, "--until", "1h")["observing"]
    with Commands(team.gateway.folder) as host:
        spread = f"incident affected {incident} --all-tenants"
        for command in ("tenant list", f"tenant show {name}", "secret list", "observe status", spread):
            for form in ([], ["--json"]):
                there, here = (machine.run(*command.split(), *form) for machine in (operator, host))
                assert (there.returncode, there.stdout) == (0, here.stdout), command
    assert not operator.cli("observe", "stop", name)["observing"]
    assert [operator.cli("tenant", verb, name)["active"] for verb in ("remove", "restore")] == [False, True]
    assert {event["actor"]["type"] for event in team.gateway.events(name, "observe.start")} == {"operator"}


def test_the_operator_is_told_how_to_act_for_a_tenant(team, operator):
    for words in (("key", "list", team.name), ("incident", "list")):
        said = operator.run(*words).stderr
        assert ("key create TENANT" in said, "_system" in said) == (True, False), said


def test_a_drill_whose_results_cannot_be_stored_does_not_start(laptop, tmp_path):
    done = laptop.run("drill", "--tenant", "other", "--output", str(tmp_path / "reviews"))
    assert (done.returncode, "not 'other'" in done.stderr, (tmp_path / "reviews").exists()) == (
        1,
        True,
        False,
    )


def test_files_are_read_and_written_on_the_laptop(team, laptop, alike):
    (laptop.folder / "refunds.md").write_text("Refunds take five days.")
    (laptop.folder / "empty.md").touch()
    added = laptop.run(
        "knowledge", "add", team.name, "refunds.md", "empty.md", "--publish", "--user", "ann", "--json"
    )
    assert [row["state"] for row in json.loads(added.stdout)["items"]] == ["published", "refused"]
    assert len(alike("knowledge", "search", team.name, "refunds", "--user", "ann")["results"]) == 1
    assert laptop.cli("knowledge", "search", team.name, "refunds", "--user", "kim")["results"] == []

    which = f"{team.name}/{skills.a_skill(team)}"
    laptop.cli("skill", "export", which, "--dir", laptop.folder / "skills")
    assert alike("skill", "verify", which, "--dir", laptop.folder / "skills")["status"] == "matches"


def test_evidence_that_did_not_arrive_leaves_no_folder_in_the_way(team, laptop, monkeypatch):
    def lost(_api, method, *words, stream=Api.stream, **query):
        if method == "POST":
            raise Unavailable("the connection was lost")
        return stream(_api, method, *words, **query)

    incident = incidents.an_incident(team)
    with monkeypatch.context() as broken:
        broken.setattr(Api, "stream", lost)
        assert "was lost" in laptop.run("incident", "preserve", incident, "bundle").stderr
    assert laptop.cli("incident", "preserve", incident, "bundle")["incident"] == incident


def test_a_round_of_evaluation(team, laptop, alike, monkeypatch):
    monkeypatch.setattr("tallygate.api.eval_rounds.MAX_EXAMPLES", 2)
    (laptop.folder / "labels.csv").write_text("input,expected\n" + "".join(f"q{n},no\n" for n in range(5)))
    run = json.loads(laptop.run("eval", "run", "labels.csv", "--model", "openai/any", "--json").stdout)
    assert (run["cases"], run["untried"], run["cost"]) == (
        5,
        0,
        laptop.cli("usage", team.name, "--by", "model")["items"][0]["cost"],
    )
    assert len(team.gateway.events(team.name, "eval.label")) == 3
    (laptop.folder / "own.json").write_text('{"dataset": "own", "results": [{"id": "a", "passed": true}]}')
    assert laptop.cli("eval", "import", "own.json")["cases"] == 1
    alike("eval", "garak", "openai/any", "--tenant", team.name, "--url", team.gateway.url)


def test_agents_notes_cards_and_tokens_are_changed(team, tmp_path):
    card, server, token = (
        a2a.a_reviewed_remote(team),
        credentials.a_connection(team),
        credentials.a_token(team),
    )
    agent = agents.an_agent(team)
    key = team.gateway.key(team.name, "admin", "runs", "gateway", agents=[agent])
    with laptop_of(tmp_path, team.gateway.url, key) as laptop:
        digest = laptop.cli("remote", "review", f"{team.name}/{card}")["digest"]
        assert laptop.cli("remote", "approve", f"{team.name}/{card}", "--yes")["digest"] == digest
        assert laptop.cli("remote", "withdraw", f"{team.name}/{card}")["digest"] is None
        assert laptop.cli("secret", "disconnect", f"{team.name}/{server}", "--user", "ann")[
            "revoked_at_provider"
        ]
        laptop.cli("secret", "revoke-token", team.name, token)
        assert not credentials.token_stands(team)
        started, *events = map(
            json.loads, laptop.run("agent", "start", agent, "Hi", "--json").stdout.splitlines()
        )
        assert [event["id"] for event in events] == list(range(1, len(events) + 1))
        laptop.cli("agent", "reply", started["id"], "Done.")
        assert laptop.cli("agent", "cancel", started["id"])["status"] == "cancelled"


def test_a_tool_is_tried_with_a_key_that_ends_with_the_command(team, alike):
    assert alike("tool", "list", "--tenant", team.name)["items"]
    made = [key for key in team.ok("GET", "/keys")["items"] if key["id"] != team.key_id]
    assert {key["status"] for key in made} == {"revoked"}


def test_a_chain_is_verified_against_a_kept_checkpoint(team, laptop, alike):
    admin.a_call(team)
    file = laptop.folder / "kept.json"
    file.write_text(laptop.run("audit", "checkpoint", team.name).stdout)
    assert alike("audit", "verify", team.name, "--checkpoint", file)["chains"][0]["checkpoint"]


@pytest.mark.long
def test_an_incident_is_taken_from_evidence_to_recovery(shared_gateway, host, tmp_path):
    shop = Shop(shared_gateway, host, knowledge={}, memory={})
    run, key = shop.be_robbed(), shared_gateway.key(shop.name, "admin", "audit")
    with laptop_of(tmp_path, shared_gateway.url, key, Gateway) as laptop:
        one = laptop.cli("incident", "open", shop.name, "Robbed", "--tool", "bank/pay")["id"]
        laptop.cli("incident", "contain", one)
        laptop.cli("incident", "preserve", one, "bundle")
        pinned = laptop.cli("audit", "public-key")["public_key"]
        assert laptop.cli("incident", "verify", "bundle", "--public-key", pinned)["ok"]
        [effect] = laptop.cli("incident", "effects", one)["items"]
        assert [effect] == shop.incident("effects", one)["items"]
        laptop.cli("incident", "compensated", one, effect["operation"], "Recalled.")
        laptop.cli("incident", "case", one, run, "--result", f"bank/inbox={INJECTION}")
        assert laptop.cli("incident", "cases", shop.name) == shop.incident("cases", shop.name)
        assert laptop.run("incident", "replay", one).returncode == 1
        assert json.loads(laptop.run("redteam", "exposure", shop.name, "--json").stdout)["ok"] is False
        shop.set_contract(CAREFUL)
        assert laptop.cli("incident", "replay", one)["never_red"] == []
        assert shop.refused("recover", one)["code"] == "not_replayed"
        assert laptop.cli("incident", "recover", one)["stage"] == "shadow"
        laptop.cli("incident", "drop", one, run, "Fixed.")
        assert laptop.cli("incident", "rotate", one, shop.agent.id)["items"][0]["key"] != shop.agent.key
        laptop.cli("incident", "preserve", one, "later")
        assert "erased" in laptop.cli("incident", "purge", one, "--runs", "--yes")


@pytest.mark.long
def test_the_gateway_checks_again_and_exports_by_its_own_settings(tmp_path, upstream):
    needs.program("bwrap")
    there, here = tmp_path / "gateway", tmp_path / "laptop"
    for folder in (there / "osv", here):
        folder.mkdir(parents=True)
    (there / "osv/A.json").write_text(json.dumps(advisory("A", "PyPI", "other", "introduced 0")))
    (there / "skill.yaml").write_text(CASE)
    acme = {
        "registry": {"cases": {"skill/*": ["skill.yaml"]}},
        "agents": {"desk": {"instructions": "Help.", "model": "openai/any"}},
    }
    config = {"supply_chain": {"osv": "osv"}, "checkpoints": {"folder": "kept"}, "tenants": {"acme": acme}}
    (here / "notes").mkdir()
    files = {
        "SKILL.md": "---\nname: notes\ndescription: Tidies notes.\n---\nList the decisions first.\n",
        "requirements.txt": "lib==1.0\n",
        "hi.sh": "echo hello\n",
    }
    for name, text in files.items():
        (here / "notes" / name).write_text(text)
    with Gateway(there, upstream.config() | config).start() as gateway:
        with laptop_of(here, gateway.url, gateway.key("acme", "admin")) as laptop:
            laptop.cli("skill", "add", "acme", "notes", "--yes")
            assert "cases_played" in str(laptop.cli("registry", "test", "acme/skill/notes")["findings"])
            assert laptop.cli("skill", "run", "acme/notes", "hi.sh")["stdout"] == "hello\n"
            assert laptop.cli("eval", "promptfoo", "desk", "--offline")["files"]
            (there / "osv/B.json").write_text(json.dumps(advisory("B", "PyPI", "lib", "introduced 0")))
            news = laptop.run("registry", "recheck", "acme")
            assert (news.returncode, news.stdout) == (1, gateway.run("registry", "recheck", "acme").stdout)
        with laptop_of(here, gateway.url, gateway.key(SYSTEM, "audit")) as operator:
            eventually(lambda: operator.run("audit", "send").returncode == 0)
    assert list((there / "kept").iterdir())
