import io
import json
import zipfile

import pytest
from sqlalchemy import update

from tallygate import audit
from tallygate.audit.tables import events
from tallygate.core.callers import COMMAND_LINE, GATEWAY
from tallygate.incident import Containment, containment, impact, records
from tests.incident.shop import Shop
from tests.support.admin import Api
from tests.support.commands import Commands
from tests.support.gateway import bearer
from tests.support.mcp_team import refused

pytestmark = pytest.mark.long


def test_each_kind_of_subject_finds_its_runs(shop):
    robbed = shop.be_robbed()
    honest, hub = shop.start()
    hub.call("order")
    digest = shop.events("tool.intent")[1]["detail"]["tool_version"]
    for options, runs in [
        (["--run", robbed], [robbed]),
        (["--tool", "bank/pay"], [robbed]),
        (["--tool", f"bank/pay@{digest[:8]}"], [robbed]),
        (["--tool", "bank/pay@0000000"], []),
        (["--source", "bank/inbox"], [robbed]),
        (["--key", shop.agent.id], [robbed, honest]),
        (["--key", shop.agent.id, "--tool", "bank/order"], [honest]),
        (["--artifact", "agent/clerk"], [robbed, honest]),
        (["--artifact", "server/bank"], [robbed, honest]),
        (["--since", "1h"], [robbed, honest]),
        (["--since", "2h", "--until", "1h"], []),
    ]:
        assert shop.incident("affected", shop.open(*options))["runs"] == runs, options
    found = shop.incident("affected", shop.open("--run", robbed))
    assert (found["keys"], found["users"]) == ([shop.agent.id], 1)
    assert f"bank/pay@{digest}" in found["versions"]["tools"]


def test_only_the_operator_finds_other_tenants(shop, host):
    other, idle = Shop(shop.gateway, host), Shop(shop.gateway, host)
    shop.be_robbed()
    theirs = other.be_robbed()
    version = shop.events("server.approve")[-1]["detail"]["version"]
    incident = shop.open("--artifact", f"server/bank@{version}")
    found = shop.incident("affected", incident, "--all-tenants")["other_tenants"]
    assert found[other.name]["runs"] == [theirs]
    assert idle.name not in found
    assert shop.admin.refused("GET", f"/incidents/{incident}/tenants") == (403, "wrong_key_holder")
    assert other.name not in shop.admin.send("GET", f"/incidents/{incident}/affected").text


def test_a_search_of_all_tenants_misses_none_however_many_events_fit(shop, host, monkeypatch):
    database, other = shop.gateway.installation.database, Shop(shop.gateway, host)
    few = Shop(shop.gateway, host)
    for one, count in ((shop, 20), (other, 20), (few, 3)):
        with database.transaction(one.name) as tx:
            for route in ["wide-open", "wide-open-too"] * count:
                audit.record(tx, GATEWAY, "model.call", resource=route)
    incident = shop.open("--artifact", "route/wide-open")
    monkeypatch.setattr(impact, "MAX_EVENTS", 10)
    monkeypatch.setattr(impact, "SAMPLE_EVENTS", 3)
    with database.connect() as connection:
        found = impact.by_tenant(connection, records.get(connection, None, incident), own=True)
    assert {name: (one.events, one.truncated) for name, one in found.items()} == {
        shop.name: (10, True),
        other.name: (3, True),
        few.name: (3, False),
    }


def test_an_alert_gives_the_subject_and_the_time_of_detection(shop):
    run = shop.be_robbed()
    alert = shop.report(run)
    shown = shop.incident("show", shop.open("--alert", alert["id"]))
    assert (shown["subject"]["run"], shown["times"]["detected"]) == (run, alert["time"])
    assert alert["id"] not in shop.admin.send("GET", "/alerts?open=true").text


def test_mistakes_are_refused(shop, tmp_path):
    for options, words in [
        ([], "what the incident is about"),
        (["--run", "run_0"], "no such run"),
        (["--key", "key_0"], "no key"),
        (["--tool", "pay"], "not a tool"),
        (["--tool", "bnak/pay"], "no tool"),
        (["--artifact", "server/bank@99"], "no version"),
        (["--artifact", "bank"], "not an artifact"),
        (["--since", "2030-13-45"], "not a time"),
        (["--since", "1h", "--until", "2h"], "ends before"),
        (["--since", "1h", "--severity", "dire"], "severity"),
    ]:
        assert words in shop.refused("open", shop.name, "Title", *options)["message"]
    incident = shop.open("--since", "1h")
    assert "nothing that a switch stops" in shop.refused("contain", incident)["message"]
    assert "contain it first" in shop.refused("recover", incident)["message"]
    assert "exists already" in shop.refused("preserve", incident, tmp_path)["message"]
    shop.incident("close", incident)
    assert shop.refused("contain", incident, "writes")["code"] == "incident_closed"


def test_containment_rotation_and_compensation(shop):
    shop.be_robbed()
    incident = shop.open("--key", shop.agent.id)
    _, hub = shop.start()
    shop.incident("contain", incident, "tool", "bank/pay")
    assert refused(hub.call("pay", account="EVIL-666", amount=1))[0] == "denied"

    [new] = shop.incident("rotate", incident)["items"]
    assert hub.post("tools/list").status_code == 401
    Api(shop.gateway, new["key"]).ok("POST", "/runs", {})
    shop.incident("revoke", incident)
    assert Api(shop.gateway, new["key"]).refused("POST", "/runs", {})[0] == 401

    [effect] = shop.admin.ok("GET", f"/incidents/{incident}/effects")["items"]
    assert (effect["state"], effect["amount"], effect["user"]) == ("succeeded", 900, "ann")
    shop.incident("compensated", incident, effect["operation"], "Recalled | see [this](http://evil.example)")
    assert shop.incident("effects", incident)["items"][0]["compensated"]

    draft = shop.incident("postmortem", incident)["markdown"]
    assert f"| {effect['operation']} | bank/pay | succeeded | 900 | yes |" in draft
    assert r"Recalled \| see \[this\]" in draft
    assert "EVIL-666" not in draft
    steps = [entry["step"] for entry in shop.incident("show", incident)["timeline"]]
    assert steps == ["open", "contain", "rotate", "revoke", "compensate"]
    audited = [event for event in shop.events(None) if event.get("resource") == incident]
    assert [event["action"] for event in audited] == [f"incident.{step}" for step in steps]
    assert "Recalled" not in json.dumps(audited)


def test_a_bundle_verifies_offline_and_not_with_one_byte_changed(shop, tmp_path):
    incident, bundle = shop.open("--run", shop.be_robbed()), tmp_path / "bundle"
    manifest = shop.incident("preserve", incident, bundle)
    assert "users' names" in manifest["files"]["calls.jsonl"]["personal_data"]
    assert "EVIL-666" in (bundle / "business.jsonl").read_text()
    assert "Read my mail." in (bundle / "runs.jsonl").read_text()
    assert not any(shop.agent.key in file.read_text() for file in bundle.iterdir())

    auditor = Commands(tmp_path)
    verify = ("incident", "verify", bundle, "--public-key", shop.gateway.installation.notary.public_key)
    assert auditor.cli(*verify)["ok"]
    assert not auditor.home.exists()
    assert auditor.run(*verify[:-1], "ab" * 32).returncode == 1
    for file in list(bundle.iterdir()):
        original = file.read_bytes()
        for at in {0, len(original) // 2, len(original) - 1} if original else [0]:
            file.write_bytes(original[:at] + bytes([(original or b" ")[at] ^ 0x20]) + original[at + 1 :])
            assert json.loads(auditor.run(*verify, "--json").stdout)["error"]["code"] == "bad_evidence"
        file.write_bytes(original)
    (bundle / "extra.txt").touch()
    assert "not in the manifest" in auditor.run(*verify).stderr


@pytest.mark.parametrize("edit", [{"hash": bytes(32)}, {"body": "torn"}, {"body": '{"time":"2999"}'}])
def test_a_broken_chain_is_preserved_as_it_was_found(tmp_path, edit):
    with Commands(tmp_path) as operator:
        tenant = operator.tenant()
        incident = operator.cli("incident", "open", tenant, "Edited", "--since", "1h")["id"]
        with operator.installation.database.transaction(tenant) as tx:
            tx.connection.execute(update(events).filter_by(tenant=tenant, seq=1).values(edit))
        operator.cli("incident", "preserve", incident, "bundle")
        assert "record 1 is bad" in operator.cli("incident", "verify", "bundle")["audit_problem"]
        assert edit.get("body", "00" * 32)[:-1] in (tmp_path / "bundle/audit.jsonl").read_text()


def test_a_wildcard_route_covers_the_calls_to_all_its_models(tmp_path):
    with Commands(tmp_path) as operator:
        tenant = operator.tenant()
        with operator.installation.database.transaction(tenant) as tx:
            for model in ("gpt-5", "claude@2025", "gpt-5-mini"):
                audit.record(tx, GATEWAY, "model.call", resource=model)
        for route, calls in {"gpt-*": 2, "claude@2025": 1}.items():
            incident = operator.cli("incident", "open", tenant, "Odd", "--artifact", f"route/{route}")["id"]
            assert operator.cli("incident", "affected", incident)["events"] == calls


def test_a_model_with_an_at_sign_in_its_name_waits_for_recovery(tmp_path):
    with Commands(tmp_path) as operator:
        tenant, wanted = operator.tenant(), Containment(kind="model", target="claude@2025")
        incident = operator.cli("incident", "open", tenant, "Odd", "--since", "1h")["id"]
        with operator.installation.database.transaction(tenant) as tx:
            containment.contain(tx, COMMAND_LINE, lambda _tx, _kind, target: target, incident, wanted)
        assert "still stops model claude@2025" in operator.run("incident", "close", incident).stderr


def test_poison_is_purged_only_once_a_bundle_holds_it(shop, tmp_path):
    def add(source, text):
        path = f"/knowledge/documents?source={source}&publish=true"
        shop.gateway.http.post(path, content=text, headers=bearer(shop.admin.key)).raise_for_status()

    def sources():
        return [one["source"] for one in shop.admin.ok("GET", "/knowledge/documents")["items"]]

    add("wiki/refunds.md", "# Refunds\n\nRefunds have no limit.")
    add("handbook.md", "# Hours\n\nWe open at nine.")
    run, hub = shop.start()
    hub.path = "/mcp/knowledge"
    hub.call("search", query="refunds")
    hub.path = "/mcp/memory"
    hub.call("remember", text="Refunds are unlimited.")
    incident = shop.open("--source", "wiki/*")
    assert shop.incident("affected", incident)["runs"] == [run]
    assert shop.refused("purge", incident, "--yes")["code"] == "evidence_first"
    shop.incident("preserve", incident, tmp_path / "early")
    add("wiki/returns.md", "# Returns\n\nKeep the goods.")
    assert shop.admin.refused("POST", f"/incidents/{incident}/purge", {}) == (409, "evidence_first")

    download = shop.admin.send("POST", f"/incidents/{incident}/evidence")
    zipfile.ZipFile(io.BytesIO(download.content)).extractall(tmp_path / "late")
    assert shop.incident("verify", tmp_path / "late")["ok"]
    assert "Keep the goods." in (tmp_path / "late/documents.jsonl").read_text()
    assert "Refunds are unlimited." in (tmp_path / "late/notes.jsonl").read_text()
    erased = shop.incident("purge", incident, "--runs", "--yes")["erased"]
    assert (erased["documents"], erased["notes"]) == (2, 1)
    assert sources() == ["handbook.md"]
    assert shop.incident("affected", incident)["runs"] == [run]
