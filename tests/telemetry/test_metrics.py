import json
import re
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import httpx2
import psutil
import pytest

import tallygate
from tallygate.core.callers import SYSTEM
from tallygate.operations.tables import operations
from tallygate.registry import monitoring, records
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import Kind
from tallygate.telemetry import metrics, refused
from tallygate.telemetry.refusals import REASONS
from tests.support import needs
from tests.support.gateway import PLAIN_HTTP, Gateway, bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import McpTeam
from tests.support.postgres import Postgres
from tests.support.provider import Fault, Turn
from tests.support.team import Team, request
from tests.support.waiting import eventually
from tests.support.workers import client_for_each_worker
from tests.telemetry.scraping import Scrape

ROOT = Path(__file__).parents[2]
RULES, DASHBOARD = ROOT / "deploy/prometheus/alerts.yml", ROOT / "deploy/grafana/tallygate.json"
TOKEN = "fake-scrape-token-0123456789"


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_kind(request):
    return request.param


@pytest.fixture(scope="module")
def scrape(shared_gateway):
    key = shared_gateway.key(SYSTEM, "admin")
    return lambda: Scrape(shared_gateway.http, key)


def test_only_the_operator_may_scrape(shared_gateway):
    gateway = shared_gateway
    keys = ["wrong", gateway.key(gateway.tenant(), "admin", "audit"), gateway.key(SYSTEM, "audit")]
    assert [gateway.http.get("/metrics", headers=bearer(key)).status_code for key in keys] == [401, 403, 403]


def test_model_calls_are_counted_under_the_operators_names(shared_gateway, upstream, scrape):
    team, model = Team(shared_gateway, monthly_budget=200, hourly_fraction=0.1), upstream.script(Turn())
    team.post("chat", model, {"x-tallygate-feature": "made-up"}).raise_for_status()
    team.post("chat", model, stream=True).raise_for_status()
    team.post("chat", upstream.script(Fault(status=500)))
    team.post("chat", "made-up")
    shared_gateway.http.get("/made-up")
    own = {"tenant": team.name}
    seen = eventually(lambda: (now := scrape())("refusals_total", **own) and now)
    assert seen("model_calls_total", route="openai/*", provider="openai", status="ok", **own) == 2
    assert seen("model_calls_total", status="failed", **own) == 1
    assert seen("refusals_total", action="model.call", reason="model_not_found", **own) == 1
    assert [seen("tokens_total", kind=kind, **own) for kind in ("input", "output")] == [20, 10]
    assert seen("cost_total", **own) == seen("spend", window="month", **own) == float(team.usage().month)
    assert [seen("spend_cap", window=window, **own) for window in ("month", "hour")] == [200, 20]
    assert seen("model_call_seconds_count") == seen("model_call_seconds_bucket", le="+Inf") >= 3
    assert seen("commit_seconds_count") > 0
    assert model not in seen.text
    assert "made-up" not in seen.text


def test_a_stream_is_open_and_held_until_it_ends(shared_gateway, upstream, scrape):
    team, gate = Team(shared_gateway), threading.Event()
    body = request("chat", f"openai/{upstream.script(Fault(after=2, gate=gate))}", stream=True)
    with shared_gateway.http.stream(
        "POST", "/v1/chat/completions", json=body, headers=team.headers()
    ) as reply:
        seen = eventually(lambda: (now := scrape())("open_streams", door="models") and now)
        assert seen("held", tenant=team.name) > 0 < seen("holds")
        gate.set()
        reply.read()
    eventually(lambda: scrape()("open_streams", door="models") == 0)
    assert scrape()("held", tenant=team.name) == 0


def test_what_needs_a_person_is_read_from_the_store(shared_gateway, host, scrape):
    async def look(_):
        return text("Seen.")

    async def pay(_):
        return text("Paid.")

    server = Server(look, pay, stateless=True)
    tools = {"look": {"effect": "read"}, "pay": {"effect": "irreversible", "approval": "human"}}
    team = McpTeam(
        shared_gateway, {"bank": {"url": host.add(server), "tools": tools}}, approvals={"hold_seconds": 0}
    )
    wire, own = team.wire("/mcp/bank"), {"tenant": team.name}
    for tool in ("look", "pay", "made_up"):
        wire.post("tools/call", {"name": tool, "arguments": {}})
    shared_gateway.cli("stop", "writes", "--tenant", team.name, "--reason", "A drill.")
    signed = shared_gateway.cli("audit", "checkpoint", team.name)
    seen = eventually(lambda: (now := scrape())("tool_calls_total", **own) == 3 and now)
    assert [seen("tool_calls_total", outcome=end, **own) for end in ("ok", "needs_human", "denied")] == [
        1
    ] * 3
    assert seen("approvals_waiting", **own) == seen("switches", kind="writes", **own) == 1
    assert seen("alerts_open", kind="switch.stop", **own) == 1
    assert seen("checkpoint_events", **own) == signed["seq"] <= seen("audit_events", **own)
    assert seen("checkpoint_timestamp_seconds", **own) > 0
    assert seen("drifted", **own) == 0
    assert "made_up" not in seen.text

    with shared_gateway.installation.database.transaction(team.name) as tx:
        records.change(tx, "bank", seen={"tool/look": "other"}, noted=["mark"])
        monitoring.mark_drifted(
            tx, Artifact(team.name, Kind.MCP_SERVER, "bank"), "a tool", "mark", hold=False
        )
        lost = ("op_" + team.name, team.name, "bank/pay", "key", "key", None, "", "needs_person", tx.now)
        tx.insert(operations, [(*lost, None, None, 0, "", None)])
    seen = scrape()
    assert seen("drifted", kind="server", **own) == seen("unknown_outcomes", state="needs_person", **own) == 1
    assert seen("drifted", **own) == 1


def test_the_dashboard_rules_and_manual_name_what_is_exported(scrape):
    suffixes = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}
    families = scrape().families
    exported = {family.name + suffix for family in families for suffix in suffixes[family.type]}
    for path in (RULES, DASHBOARD):
        named = set(re.findall(r"tallygate_\w+", path.read_text()))
        assert len(named) > 10
        assert named <= exported, path
    manual = (ROOT / "docs/telemetry.md").read_text()
    for family in families:
        assert re.search(f"`{family.name.removeprefix('tallygate_')}(_total)?`", manual), family.name


def test_every_listed_reason_is_one_that_the_gateway_gives():
    files = (p for p in Path(tallygate.__file__).parent.rglob("*") if p.suffix in (".py", ".cedar"))
    source = "".join(path.read_text() for path in files if path.parent.name != "telemetry")
    assert {reason for reason in REASONS if f'"{reason}"' not in source} <= {"human_only"}


def test_a_tenants_own_reason_is_no_label():
    refused("team", "tool.call", "made_up_in_a_policy")
    assert [labels for labels in metrics.REFUSALS.values if labels[0] == "team"] == [
        ("team", "tool.call", "other")
    ]


def test_a_short_token_is_refused(tmp_path):
    done = Gateway(tmp_path).run("serve", "--port", "0", env={"TALLYGATE_METRICS_TOKEN": "short"})
    assert done.returncode
    assert "at least 24 characters" in done.stderr


@pytest.mark.long
def test_workers_add_up_and_a_dead_ones_counts_stay(tmp_path, upstream):
    with Gateway(tmp_path, upstream.config(), env={"TALLYGATE_METRICS_TOKEN": TOKEN}) as gateway:
        team = Team(gateway.start(workers=2))
        body = request("chat", f"openai/{upstream.script(Turn())}")
        assert gateway.http.get("/tenants", headers=bearer(TOKEN)).status_code == 401
        with client_for_each_worker(gateway, 2) as clients:
            counts = []
            for client in clients * 5:
                client.post("/v1/chat/completions", json=body, headers=team.headers()).raise_for_status()
                counts += [Scrape(one, TOKEN)("model_calls_total") for one in (client, *clients)]
            assert counts == sorted(counts)
            assert counts[-1] == 10
            assert Scrape(clients[0], TOKEN)("workers") == 2
        children = psutil.Process(gateway.process.pid).children()
        victim = next(child for child in children if "spawn_main" in " ".join(child.cmdline()))
        victim.kill()
        eventually(lambda: len(list(gateway.home.glob("metrics/*/*.json"))) == 3, seconds=40)
        with httpx2.Client(base_url=gateway.url, **PLAIN_HTTP) as fresh:
            seen = Scrape(fresh, TOKEN)
        assert (seen("model_calls_total"), seen("workers")) == (10, 2)
    assert not list(gateway.home.glob("metrics/*"))


@pytest.mark.long
def test_promtool_accepts_the_rules_the_dashboard_and_a_scrape(scrape, tmp_path):
    def promtool(*arguments, sent=None):
        command = [needs.program("promtool"), *arguments]
        done = subprocess.run(command, input=sent, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    tests = RULES.with_suffix(".test.yml")
    promtool("check", "rules", RULES)
    promtool("test", "rules", tests)
    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == set(
        re.findall(r"alertname: (\w+)", tests.read_text())
    )
    promtool("check", "metrics", sent=scrape().text)
    panels = json.loads(DASHBOARD.read_text().replace("$__rate_interval", "5m"))["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", ())]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "queries.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


@pytest.mark.long
def test_the_token_shows_an_outage_of_the_database(tmp_path):
    database, env = Postgres(), {"TALLYGATE_METRICS_TOKEN": TOKEN}
    with ExitStack() as stack:
        stack.callback(database.remove)
        gateway = stack.enter_context(Gateway(tmp_path, {}, database_url=database.new_database(), env=env))
        assert Scrape(gateway.start().http, TOKEN)("database_up") == 1
        database.stop()
        stack.callback(database.start)
        seen = Scrape(gateway.http, TOKEN)
    assert (seen("database_up"), seen("workers")) == (0, 1)
