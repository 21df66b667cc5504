"""Red-team results, risks, switches and incidents, over plain HTTP."""

import re

import pytest

from tallygate import threats
from tallygate.alerts import raise_alert
from tallygate.assurance.drills import Measure, Review
from tests.console.people import Person, link
from tests.console.scenes import MARKUP, Scene, lengthen_record, shows_as_text
from tests.incident.shop import Shop
from tests.support.gateway import Gateway


@pytest.fixture
def scene(gateway):
    return Scene(gateway)


@pytest.fixture
def admin(scene, sign_in):
    return sign_in(scene.name, "admin")


def test_results_of_any_shape_are_shown_as_text(scene, admin):
    details = ("title", "category", "owasp", "problems")
    shapes = [MARKUP, [MARKUP, 1], {"a": 1}, 7, None]
    results = [
        {"id": f"{n}{MARKUP}", "passed": False} | dict.fromkeys(details, v) for n, v in enumerate(shapes)
    ]
    scene.results([], dataset=MARKUP, variant=MARKUP)
    run = scene.results(results, dataset=MARKUP, variant=MARKUP, summary=MARKUP)
    failures = [f"redteam/failures/{one['id']}" for one in scene.ok("GET", "/evals/failures")["items"]]
    for address in ["redteam", f"redteam/runs/{run}", "redteam/failures", *failures]:
        assert shows_as_text(admin.read(address)), address


def test_a_long_run_is_paged_with_its_failures_first(scene, admin):
    run = scene.results([{"id": f"case-{n}.", "passed": n != 59, "owasp": ["LLM01"]} for n in range(60)])
    first, second = (admin.read(f"redteam/runs/{run}", cursor=start) for start in (0, 50))
    assert re.findall(r"case-(\d+)\.", first + second) == ["59", *map(str, range(59))]
    assert re.search("Prompt injection.*59 / 60", first, re.DOTALL)


def test_an_excuse_needs_its_reason(scene, admin):
    scene.results([{"id": "one", "passed": False}])
    address = f"redteam/failures/{scene.ok('GET', '/evals/failures')['items'][0]['id']}"
    refused = admin.submit(address, triage="accepted")
    assert (refused.status_code, 'value="accepted" checked' in refused.text) == (400, True)
    assert shows_as_text(admin.submit(address, triage="accepted", note=MARKUP).text)
    assert scene.ok("GET", "/evals/failures")["items"][0]["triage"] == "accepted"


def test_a_drill_shows_each_measure_against_its_objective(scene, admin):
    slow = Measure("detect", "Time to detect", 70, at_most=60, if_missed="Lower the threshold.")
    stored = scene.results(**Review("wallet", "", 1, [slow]).as_submission().model_dump(mode="json"))
    assert stored in admin.read("redteam/drills")
    assert re.search(
        "70 s.*at most 60 s.*Lower the threshold", admin.read(f"redteam/runs/{stored}"), re.DOTALL
    )


@pytest.mark.long
def test_the_operators_threat_model_is_not_shown_to_a_tenant(tmp_path):
    model = threats.BUILT_IN.read_text()
    (tmp_path / "model.yaml").write_text(re.sub(r"(?m)^    expires: .*", "    expires: 2020-01-01", model))
    with Gateway(tmp_path, {"threat_model": "model.yaml"}) as gateway:
        tenant = gateway.start().tenant()
        for role, sees_it in (("operator", True), ("auditor", False)):
            with Person(gateway.url) as person:
                page = person.enter(link(gateway.installation, gateway.url, tenant, role)).read("risks")
            assert ("2020-01-01" in page, "Past their date" in page) == (sees_it, sees_it)


def test_an_admin_cannot_lift_the_operators_switch(scene, admin, sign_in):
    operator = sign_in(scene.name, "operator")
    assert admin.submit("switches", kind="tool", target="no/such", reason="r").status_code == 404
    operator.submit("switches", kind="writes", reason=MARKUP).raise_for_status()
    page = admin.read("switches")
    assert (shows_as_text(page), "switches/resume" in page) == (True, False)
    assert admin.submit("switches/resume", stopped="writes").status_code == 403
    operator.submit("switches/resume", stopped="writes").raise_for_status()
    assert scene.ok("GET", "/switches")["items"] == []


def test_the_operator_acknowledges_any_tenants_alert(scene, sign_in):
    with scene.transaction() as tx:
        raise_alert(tx, "test", MARKUP)
    (alert,) = scene.ok("GET", "/alerts")["items"]
    operator = sign_in()
    assert shows_as_text(operator.read("incidents/alerts", tenant="_system"))
    operator.submit(f"incidents/alerts/{alert['id']}?tenant=_system").raise_for_status()
    assert scene.ok("GET", "/alerts?open=true")["items"] == []


def test_an_incident_keeps_outside_text_as_text(admin):
    page = admin.submit("incidents/new", title=MARKUP, source=MARKUP).raise_for_status()
    address = page.url.path.removeprefix("/console/")
    for page in (admin.submit(address, verb="note", text=MARKUP), admin.submit(f"{address}/impact")):
        assert shows_as_text(page.raise_for_status().text)
    assert shows_as_text(admin.read("incidents"))
    assert "<time datetime=" in admin.read("incidents")
    for form in ({"verb": "contain"}, {"verb": "recover", "stage": "open"}, {"verb": "revoke"}, {}):
        assert admin.submit(address, **form).status_code in (400, 409), form


def test_a_report_on_a_long_record_follows_its_page(gateway, scene, admin):
    opened = admin.submit("incidents/new", title="Wide", source="mail")
    address = opened.url.path.removeprefix("/console/")
    lengthen_record(gateway, scene.name)
    for report, its_words in (("impact", 'class="stats"'), ("postmortem", "## ")):
        first = admin.submit(f"{address}/{report}", typed=MARKUP).text
        assert ('name="patient"' in first, shows_as_text(first), its_words in first) == (True, True, False)
        assert its_words in admin.submit(f"{address}/{report}", patient="1").text


def test_a_run_that_cannot_be_a_case_opens_no_incident(gateway, host, sign_in):
    shop = Shop(gateway, host)
    admin, (harmless, hub) = sign_in(shop.name, "admin"), shop.start()
    hub.call("inbox")
    assert admin.submit(f"incidents/cases/{harmless}", title="Harmless").status_code == 400
    assert shop.admin.ok("GET", "/incidents")["items"] == []
    run = shop.be_robbed()
    assert f"incidents/cases/{run}" in admin.read(f"runs/{run}")
    admin.submit(f"incidents/cases/{run}", title="Robbed", harms="bank/pay").raise_for_status()
    (incident,) = shop.admin.ok("GET", "/incidents")["items"]
    steps = [entry["step"] for entry in shop.admin.ok("GET", f"/incidents/{incident['id']}")["timeline"]]
    assert steps == ["open", "case"]


@pytest.mark.long
def test_a_drill_that_names_a_tenant_reaches_its_page(gateway, scene, admin, tmp_path):
    gateway.run("drill", "tool-swap", "--tenant", scene.name, "--output", str(tmp_path))
    assert "Tool swap" in admin.read("redteam/drills")
