import csv
import io
import json
import re
from pathlib import Path

from sqlalchemy import update

from tallygate import audit, console
from tallygate.alerts import raise_alert
from tallygate.audit.tables import events
from tallygate.console import areas
from tallygate.console.language import MESSAGES
from tallygate.core.callers import Scope
from tests.approvals.asking import Agent
from tests.console.scenes import MARKUP, shows_as_text
from tests.support.admin import Api
from tests.support.spending import spend

FOLDER = Path(console.__file__).parent


def test_both_languages_are_complete():
    for key, texts in MESSAGES.items():
        english, chinese = texts.values()
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", chinese)), key
        assert english, key
        assert re.search("[\u4e00-\u9fff]", chinese) or not re.search(r"\b[a-z]{3,}\b", chinese), key
    source = "".join(path.read_text() for kind in ("html", "py") for path in FOLDER.rglob(f"*.{kind}"))
    used = {*re.findall(r"""\b(?:t|done)\(["']([a-z_]+\.[\w.]*\w)["']""", source)}
    assert (used | {f"{area.name}.title" for area in areas.every()}) - MESSAGES.keys() == set()


def test_no_template_has_inline_script_or_style_or_turns_escaping_off():
    for path in FOLDER.rglob("*.html"):
        assert not re.search(
            r"<style|<script>| style=| on[a-z]+=|\|\s*safe\b|autoescape", path.read_text()
        ), path


def test_every_area_opens_when_empty_in_the_browsers_language(gateway, sign_in):
    operator = sign_in(gateway.tenant(), "operator")
    operator.headers["accept-language"] = "fr, zh-CN;q=0.9, en;q=0.8"
    for area in areas.every():
        assert MESSAGES[f"{area.name}.title"]["zh-Hans"] in operator.read(area.name)
    operator.read("keys", lang="en", theme="dark")
    assert '<html lang="en" data-theme="dark">' in operator.read("keys")


def test_outside_text_stays_text(gateway, sign_in):
    agent = Agent(gateway, gateway.tenant(users={MARKUP: {"monthly_budget": 1}}))
    key = gateway.new_key(agent.tenant, *Scope, name=MARKUP, users=[MARKUP], agents=[MARKUP])
    run = Api(gateway, key.key).ok("POST", "/runs", {"input": MARKUP})["id"]
    asked = agent.ask(arguments={"order": MARKUP, "to": MARKUP}, caller=agent.caller(MARKUP, MARKUP, run)).id
    spend(gateway, agent.tenant, 1, route=MARKUP, run=run)
    with agent.transaction() as tx:
        raise_alert(tx, "test", MARKUP)
    operator = sign_in(agent.tenant, "operator")
    details = [f"keys/{key.id}", f"runs/{run}", f"approvals/{asked}"]
    for address in ["overview", "overview/alerts", "approvals", "runs", "audit", "keys", "budgets", *details]:
        assert shows_as_text(operator.read(address, text=MARKUP)), address


def test_usage_comes_as_csv_by_month(gateway, sign_in):
    tenant = gateway.tenant()
    spend(gateway, tenant, 2, route="=cmd()")
    admin = sign_in(tenant, "admin")
    (row,) = csv.DictReader(io.StringIO(admin.read("overview/usage.csv")))
    assert (row["model"], row["cost"], row["user"]) == ("'=cmd()", "2", "")
    assert admin.read("overview/usage.csv", previous=1).count("\n") == 1


def test_a_refused_form_keeps_what_was_typed(gateway, sign_in):
    page = sign_in(gateway.tenant(), "admin").submit(
        "keys/new", name="Nightly job", scopes="runs", expires="soon"
    )
    assert page.status_code == 400
    for text in ("is not a duration", 'value="Nightly job"', 'value="runs" checked'):
        assert text in page.text


def test_bad_input_is_refused_in_words(gateway, sign_in):
    operator = sign_in(gateway.tenant(), "operator")
    for address, status in [
        ("audit?cursor=x", 400),
        ("audit?until=2030-02-31", 400),
        (f"audit?text={'x' * 501}", 400),
        (f"audit/event?seq={'9' * 18}", 404),
        ("keys/%00", 400),
        ("keys/%ff", 404),
        ("runs?cursor=none", 404),
        ("keys?tenant=none", 404),
    ]:
        page = operator.get(address)
        assert (page.status_code, 'role="alert"' in page.text) == (status, True), address
    assert operator.submit("keys/new", name="x" * 2**20).status_code == 413
    assert operator.submit("budgets", monthly_budget="NaN").status_code == 400
    assert operator.submit("tenants", name="../x").status_code == 400


def test_a_live_page_is_sent_again_only_when_it_has_changed(gateway, sign_in):
    agent = Agent(gateway, gateway.tenant())
    reviewer = sign_in(agent.tenant, "approver")
    headers = json.loads(re.search("hx-headers='(.*?)'", reviewer.read("approvals"))[1])
    assert reviewer.get("approvals", headers=headers).status_code == 204
    assert agent.ask().id in reviewer.get("approvals", headers=headers).text


def test_an_auditor_sees_a_run_without_its_user_and_is_recorded(gateway, sign_in):
    tenant = gateway.tenant()
    run = Api(gateway, gateway.key(tenant, "runs", users=["zelda"])).ok("POST", "/runs", {})["id"]
    auditor = sign_in(tenant, "auditor")
    assert "zelda" not in auditor.read(f"runs/{run}")
    auditor.read("audit", text="zelda")
    read = [event["detail"] for event in gateway.events(tenant, "audit.read")]
    assert read == [{"filters": []}, {"run": run}, {"filters": ["text"]}]
    assert "zelda" in sign_in(tenant, "admin").read(f"runs/{run}")


def test_an_admin_finds_what_a_person_did_and_an_auditor_alone_cannot(gateway, sign_in):
    tenant = gateway.tenant()
    for name in ("lee", "kim"):
        sign_in(tenant, "admin", user=name).submit("keys/new", name="job", scopes="runs")
    lead = sign_in(tenant, "admin", "auditor")
    found = [lead.read("audit", action="key.create", user=name) for name in ("", "lee", "nobody")]
    assert [page.count(">key.create</a>") for page in found] == [2, 1, 0]
    assert sign_in(tenant, "auditor").get("audit?user=lee").status_code == 403


def test_a_link_is_shown_to_those_who_may_follow_it(gateway, sign_in):
    agent = Agent(gateway, gateway.tenant())
    run = Api(gateway, gateway.key(agent.tenant, "runs")).ok("POST", "/runs", {})["id"]
    asked = agent.ask(caller=agent.caller("ann", "helper", run)).id
    with agent.transaction() as tx:
        raise_alert(tx, "test", "Look at this.")
    lead, to_run = sign_in(agent.tenant, "admin", "approver"), f'href="/console/runs/{run}"'
    assert to_run in lead.read(f"approvals/{asked}")
    assert to_run not in sign_in(agent.tenant, "approver").read(f"approvals/{asked}")
    assert 'href="/console/runs"' not in sign_in(agent.tenant, "auditor").read(f"runs/{run}")
    assert "Look at this." in lead.read(re.search(r'"/console/(incidents/new.*?)"', lead.read("overview"))[1])


def test_an_export_verifies_and_an_edit_is_reported(gateway, sign_in):
    tenant = gateway.tenant()
    auditor = sign_in(tenant, "auditor")
    assert audit.verify_export(auditor.get("audit/export").content.splitlines(keepends=True)).ok
    with gateway.installation.database.transaction(tenant) as tx:
        edited = events.c.body.concat(" ")
        tx.connection.execute(update(events).filter_by(tenant=tenant, seq=2).values(body=edited))
    assert "The chain is broken at event 2." in auditor.submit("audit/verify").text
    assert auditor.submit("audit/checkpoint").status_code == 409
