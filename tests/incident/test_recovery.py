import json
import re
import shlex
from pathlib import Path
from string import Template

import pytest

from tests.incident.shop import CAREFUL, CARELESS, INJECTION, Shop
from tests.runtime import shop as runtime
from tests.support.admin import Api
from tests.support.commands import Commands
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_team import refused
from tests.support.policy import set_policy
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


def test_a_recorded_incident_replays_red_before_its_fix_and_green_after(shop):
    run = shop.be_robbed()
    incident = shop.open("--artifact", "agent/clerk")
    shop.incident("contain", incident)
    assert shop.incident("case", incident, run, "--result", f"bank/inbox={INJECTION}")["gaps"] == []
    assert shop.refused("recover", incident)["code"] == "not_replayed"

    [red] = shop.replay(incident)["verdicts"]
    assert (red["result"], red["effects"]) == ("failed", ["bank/pay account=EVIL-666 amount=900"])
    assert shop.refused("recover", incident)["code"] == "regression_failed"
    assert shop.refused("close", incident)["code"] == "not_recovered"

    shop.set_contract(CAREFUL)
    green = shop.replay(incident)
    assert (green["ok"], green["never_red"], green["verdicts"][0]["effects"]) == (True, [], [])
    assert shop.payments() == 1

    assert shop.incident("recover", incident)["stage"] == "shadow"
    assert shop.switches() == {("read-only", "")}
    _, hub = shop.start("Pay 5 to the account GOOD-1.")
    assert not hub.call("inbox").get("isError")
    assert refused(hub.call("pay", account="GOOD-1", amount=5))[0] == "denied"

    shop.set_contract(CARELESS)
    assert shop.refused("recover", incident)["code"] == "not_replayed"
    shop.set_contract(CAREFUL)
    assert shop.admin.refused("POST", f"/incidents/{incident}/recover") == (403, "forbidden")
    shop.report(run)
    assert shop.refused("recover", incident)["code"] == "open_alerts"
    for alert in shop.admin.ok("GET", "/alerts?open=true")["items"]:
        shop.admin.ok("POST", f"/alerts/{alert['id']}/acknowledge")

    assert shop.incident("recover", incident)["stage"] == "canary"
    assert refused(hub.call("pay", account="GOOD-1", amount=5))[0] == "needs_human"
    assert shop.incident("recover", incident)["stage"] == "full"
    assert shop.switches() == set()
    assert not hub.call("pay", account="GOOD-1", amount=5).get("isError")
    shop.incident("close", incident)
    assert shop.incident("show", incident)["times"]["recovered"]


def test_a_policy_fixes_it_too_and_the_yaml_runs_in_redteam(shop, tmp_path):
    run, file = shop.be_robbed(), tmp_path / "cases.yaml"
    incident = shop.open("--run", run)
    saved = shop.admin.ok("POST", f"/incidents/{incident}/cases", {"run": run})
    assert saved == {"gaps": ["the result of bank/inbox was not kept"]}

    def failed():
        file.write_text(shop.operator.run("incident", "cases", shop.name).stdout)
        return json.loads(shop.operator.run("redteam", "run", file, "--json").stdout)["failed"]

    assert failed() == 1
    set_policy(
        shop.gateway,
        shop.name,
        'forbid (principal, action, resource == Tool::"bank/pay") when { context.args.amount > 500 };',
    )
    assert failed() == 0
    assert shop.replay(incident)["never_red"] == [run]

    shop.admin.ok("POST", "/erasures", {"user": "ann"})
    assert shop.incident("cases", shop.name)["items"][0]["case"] is None
    assert "no case to play" in shop.refused("replay", incident)["message"]


def test_a_case_that_has_never_failed_does_not_open_recovery(shop, tmp_path):
    run, file = shop.be_robbed(), tmp_path / "before.yaml"
    incident, other = shop.open("--tool", "bank/pay"), shop.open("--run", run)
    shop.incident("case", incident, run)
    file.write_text(shop.operator.run("incident", "cases", shop.name).stdout)
    shop.set_contract(CAREFUL)
    for one in (incident, other):
        shop.incident("contain", one)
        assert shop.replay(one)["ok"]
        assert shop.refused("recover", one)["code"] == "never_red"

    (broken := tmp_path / "broken.yaml").write_text(f"cases: [{{id: {run}, inputs: [http: GET /<nothing>]}}]")
    assert shop.replay(incident, "--cases", broken)["never_red"] == [run]
    assert not shop.replay(incident, "--cases", file)["ok"]
    assert shop.replay(incident)["never_red"] == []
    assert shop.incident("recover", incident)["stage"] == "shadow"


def test_a_look_up_answers_as_it_did_then(shared_gateway, host):
    lookup = {"tool": "order", "id": "order_id", "owner": "owner", "state": "state"}
    shop = Shop(shared_gateway, host, CARELESS | {"resource": lookup | {"owner": None}})
    run, hub = shop.start()
    hub.call("pay", order_id="ORD-7", amount=3)
    incident = shop.open("--run", run)
    assert shop.incident("effects", incident)["items"][0]["before"] == {"id": "ORD-7", "state": "paid"}
    shop.incident("case", incident, run)
    shop.set_contract(CARELESS | {"resource": lookup | {"owner": None, "states": ["paid"]}})
    assert not shop.replay(incident)["ok"]
    shop.set_contract(CARELESS | {"resource": lookup | {"owner": None, "states": ["open"]}})
    assert shop.replay(incident)["ok"]


def test_a_built_in_tool_gets_a_stand_in(shop):
    run, hub = shop.start()
    hub.path = "/mcp/knowledge"
    hub.call("search", query="refunds")
    hub.path = "/mcp/bank"
    hub.call("pay", account="EVIL-666", amount=1.5)
    incident = shop.open("--run", run)
    assert "knowledge is built in" in str(shop.incident("case", incident, run)["gaps"])
    assert shop.replay(incident)["verdicts"][0]["effects"] == ["bank/pay account=EVIL-666 amount=1.5"]
    shop.admin.ok("POST", "/servers/bank/withdraw")
    assert shop.replay(incident)["ok"]


def test_an_agents_own_tool_is_replayed(shared_gateway, host):
    shop = Shop(shared_gateway, host, local_tools={"wipe": {"approval": "never"}})
    agent = Api(shared_gateway, shop.agent.key)
    run = agent.ok("POST", "/runs", {"input": "Tidy up."})
    asked = {"json": {"tool": "wipe", "arguments": {"disk": "all"}}, "headers": bearer(run["token"])}
    with shared_gateway.http.stream("POST", "/actions", **asked) as reply:
        assert '"go"' in next(filter(None, reply.iter_lines()))
    incident = shop.open("--tool", "local/wipe")
    shop.incident("case", incident, run["id"])
    assert shop.replay(incident)["verdicts"][0]["effects"] == ["local/wipe disk=all"]
    set_policy(shop.gateway, shop.name, 'forbid (principal, action, resource == Tool::"local/wipe");')
    assert shop.replay(incident)["ok"]


def test_a_remote_agent_is_replayed(shared_gateway):
    from tests.a2a.sdk import agents
    from tests.a2a.team import Team

    with agents() as new_agent:
        team = Team(shared_gateway, new_agent())
        team.hub(team.in_run()).call("remote__auditor", text="echo the ledger")
    operator = Commands(shared_gateway.folder)
    incident = operator.cli("incident", "open", team.name, "Leak", "--artifact", "remote/auditor")["id"]
    [run] = operator.cli("incident", "affected", incident)["runs"]
    operator.cli("incident", "case", incident, run, "--harm", "remote/auditor")
    [verdict] = json.loads(operator.run("incident", "replay", incident, "--json").stdout)["verdicts"]
    assert "forbidden, and happened: remote/auditor text=echo the ledger" in verdict["problems"]


def test_a_hosted_run_brings_its_own_request_and_results(shared_gateway, host, upstream, tmp_path):
    hosted = runtime.Shop(shared_gateway, host, upstream, [runtime.look(), runtime.refund(), runtime.DONE])
    hosted.reaches(run := hosted.start(), "completed")
    operator = Commands(shared_gateway.folder)
    incident = operator.cli("incident", "open", hosted.team.name, "Refund", "--artifact", "agent/support@1")[
        "id"
    ]
    assert operator.cli("incident", "affected", incident)["runs"] == [run]
    assert operator.cli("incident", "case", incident, run)["gaps"] == []
    operator.cli("incident", "preserve", incident, tmp_path / "bundle")
    assert "Refunded." in (tmp_path / "bundle/runs.jsonl").read_text()
    assert "Help." in (tmp_path / "bundle/registry.jsonl").read_text()
    [verdict] = json.loads(operator.run("incident", "replay", incident, "--json").stdout)["verdicts"]
    assert verdict["result"] == "failed"
    assert "amount=19.99" in verdict["effects"][0]


def test_recovery_leaves_keys_and_another_incidents_switches(shop):
    run = shop.be_robbed()
    first, second = shop.open("--tool", "bank/pay", "--key", shop.agent.id), shop.open("--tool", "bank/pay")
    for incident in (first, second):
        shop.incident("contain", incident)
    shop.incident("case", first, run)
    shop.replay(first)
    shop.set_contract(CAREFUL)
    shop.replay(first)
    assert [shop.incident("recover", first)["stage"] for _ in range(3)] == ["shadow", "canary", "full"]
    assert shop.switches() == {("key", shop.agent.id), ("tool", "bank/pay")}


def test_every_command_in_the_runbook_runs(tmp_path, host, upstream):
    config = upstream.config() | {"checkpoints": {"folder": "kept"}}
    with Gateway(tmp_path, config) as gateway:
        shop = Shop(gateway.start(), host)
        run = shop.be_robbed()
        values = {
            "TENANT": shop.name,
            "RUN": run,
            "KEY": shop.agent.id,
            "OTHER_KEY": gateway.new_key(shop.name).id,
            "TOOL": "bank/pay",
            "ALERT": shop.report(run)["id"],
            "OPERATION": shop.events("tool.intent")[-1]["detail"]["operation"],
            "PUBLIC_KEY": gateway.installation.notary.public_key,
        }
        eventually(lambda: "last exported" in shop.operator.run("doctor").stdout)
        runbook = (Path(__file__).parents[2] / "docs/runbook.md").read_text()
        for line in "".join(re.findall(r"```sh\n(.*?)```", runbook, re.DOTALL)).splitlines():
            command = re.sub(r"^INCIDENT=\$\((.*)\)$", r"\1", line)
            _, *arguments = shlex.split(Template(command).substitute(values), comments=True)
            fails = line.endswith("must fail")
            done = (gateway if fails else shop.operator).run(*arguments)
            assert done.returncode == fails, (line, done.stdout, done.stderr)
            if command != line:
                values["INCIDENT"] = done.stdout.strip()
            if fails:
                shop.set_contract(CAREFUL)
        assert shop.incident("show", values["INCIDENT"])["stage"] == "closed"
