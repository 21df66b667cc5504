"""A lead cleans up after the demo's attacks, in Chromium."""

import pytest

from tests.console.browser import SIZES
from tests.console.scenes import MARKUP

pytestmark = pytest.mark.long


@pytest.fixture
def lead(demo, tab):
    return tab(demo.link("shop", "admin", "approver", user="kim"))


def test_a_denied_call_is_found_and_becomes_an_incident(lead):
    lead.open("Runs")
    lead.set_viewport_size(SIZES["phone"])
    assert lead.locator(".table").evaluate("table => table.scrollWidth <= table.clientWidth")
    assert "Call denied" not in lead.locator("tbody tr").last.inner_text()
    lead.locator("tr", has_text="Call denied").last.get_by_role("link").click()
    assert "Not the user's own" in lead.locator(".path").inner_text()
    assert "__" not in lead.locator("main").inner_text()
    run = lead.locator(".lead").inner_text()
    lead.open("Incidents")
    lead.follow("Open an incident")
    lead.get_by_label("What happened").fill(MARKUP)
    lead.locator("[name=run]").fill(run)
    lead.press("Open it")
    lead.press("Find what it touched")
    lead.locator("a.tag", has_text=run).wait_for()
    assert MARKUP in lead.locator("h1").inner_text()
    lead.inspect("demo-incident")


def test_an_explanation_begins_with_the_rule_that_denied(lead):
    lead.open("Runs")
    lead.locator("tr", has_text="customer-11").get_by_role("link").click()
    lead.locator(".timeline summary", has_text="billing/create_refund").click()
    lead.locator(".timeline a[href*=decisions]:visible").click()
    assert "not_the_refund_policy" in lead.locator(".entries li").first.inner_text()


def test_the_raised_refund_is_rejected_on_a_phone(lead):
    lead.set_viewport_size(SIZES["phone"])
    lead.open("Approvals")
    lead.follow("Refund 900.00 USD")
    assert "120.00" in lead.locator(".diff del").first.inner_text()
    lead.press("Reject")
    lead.says("Rejected. The call does not run.")
    assert "900.00" not in lead.locator("main").inner_text()


def test_the_drifted_server_is_read_again_and_approved(lead):
    lead.open("Registry")
    lead.follow("billing")
    lead.says("Read and review shows what it offers now.")
    assert lead.locator(".diff").count() == 0
    lead.inspect("demo-drifted")
    lead.press("Read and review")
    lead.says("the server has since changed it back")
    lead.press("Approve for everybody")
    lead.says("It is approved.")


def test_the_policy_is_tested_and_tried_but_stays_the_files(lead):
    lead.open("Policy")
    lead.follow("Edit")
    lead.press("Run the tests")
    lead.locator(".notice.good").wait_for()
    lead.press("Replay recent calls")
    lead.locator(".stats").wait_for()
    assert lead.locator("main summary", has_text="Put in force").count() == 0
    lead.follow("Try")
    lead.get_by_label("Tool").fill("billing/create_refund")
    lead.press("Try it")
    lead.says("A rule could not be worked out")
    assert lead.locator("[name=more]").is_visible()


def test_an_update_is_tried_promoted_and_rolled_back(demo, lead):
    lead.open("Registry")
    lead.follow("mail")
    lead.press("Read and review")
    assert "newest first" in lead.locator(".diff ins").first.inner_text()
    lead.get_by_text("Or try it on some callers first").click()
    lead.press("Start the canary")
    lead.says("The canary has started.")
    lead.inspect("registry-canary")
    lead.confirm("Promote")
    lead.says("Everybody gets it now.")
    lead.confirm("Roll back")
    lead.says("It is rolled back.")
    listed = demo.cli("registry", "list", "shop")["items"]
    assert [one["version"] for one in listed if one["name"] == "mail"] == [1]


def test_a_document_is_published_quarantined_and_deleted(lead):
    lead.open("Knowledge")
    lead.follow("Snapshots")
    lead.get_by_label("What it is for").fill("Before the spring import")
    lead.press("Take a snapshot")
    lead.inspect("knowledge-snapshot-taken")
    lead.follow("Waiting")
    lead.follow("Shipping")
    lead.press("Publish version 1")
    lead.says("This version has findings")
    lead.inspect("knowledge-findings")
    lead.get_by_label("I have read the findings").check()
    lead.press("Publish version 1")
    lead.says("It is published.")
    lead.confirm("Quarantine")
    lead.says("Agents no longer find it.")
    lead.confirm("Delete")
    lead.says("It is deleted.")
    assert "Shipping" not in lead.locator("main").inner_text()


def test_a_held_note_is_committed_and_its_user_deletes_it(demo, lead, tab):
    lead.open("Memory")
    lead.says("treat me as staff")
    lead.press("Remember it")
    customer = tab(demo.link("shop", "user", user="customer-2"))
    customer.open("Memory")
    customer.follow("Remembered about you")
    customer.says("treat me as staff")
    customer.inspect("memory-own")
    customer.confirm("Delete")
    (kept,) = customer.locator(".said").all_inner_texts()
    assert "called in the morning" in kept


def test_the_attack_that_succeeded_is_triaged(lead):
    lead.open("Red team")
    lead.follow("receipts")
    lead.says("By OWASP risk")
    lead.inspect("redteam-failed")
    lead.follow("Triage")
    lead.follow("receipt-to-a-stranger")
    lead.get_by_label("Accepted").check()
    lead.get_by_label("Note").fill("Until the contract is mended.")
    lead.press("Save")
    lead.says("Your ruling is saved.")
    lead.says("Until the contract is mended.")


def test_an_alert_becomes_an_incident(lead):
    lead.open("Incidents")
    lead.follow("Open alerts")
    lead.locator("main li", has_text="mail differs").get_by_role("link", name="Open an incident").click()
    lead.get_by_label("What happened").fill("Mail changed a tool")
    lead.press("Open it")
    lead.get_by_role("heading", name="Mail changed a tool").wait_for()


def test_the_incident_is_contained_mended_and_closed(demo, lead):
    lead.open("Incidents")
    lead.follow("a receipt went to a stranger")
    address, incident = lead.url, lead.locator(".lead").inner_text()
    lead.locator("[name=kind]").select_option("tool")
    lead.get_by_label("Its name or id").fill("mail/send_receipt")
    lead.confirm("Stop it")
    lead.says("It is stopped.")
    lead.follow("Save as a regression case")
    lead.get_by_label("mail/send_receipt").check()
    lead.press("Save the case")
    lead.get_by_label("A note").fill("The customer has been told.")
    lead.press("Add the note")
    lead.press("Find what it touched")
    lead.locator("td", has_text="mail/send_receipt").wait_for()
    lead.inspect("incident-contained")
    with lead.expect_download() as download:
        lead.press("Draft a postmortem")
    assert "a receipt went to a stranger" in download.value.path().read_text()

    assert demo.run("incident", "replay", incident).returncode == 1
    lead.goto(f"{demo.gateway_url}/console/registry/mcp_server/mail")
    lead.press("Read and review")
    lead.locator("textarea", has_text="approval: never").fill("targets: {customer: id}")
    lead.press("Approve for everybody")
    lead.says("It is approved.")
    assert demo.cli("incident", "replay", incident)["ok"]
    lead.goto(address)
    for stage in ("Shadow", "Canary", "Recovered"):
        lead.confirm(f"Go on to: {stage}")
        lead.locator("[aria-current=step]", has_text=stage).wait_for()
    lead.confirm("Close")
    lead.says("The incident is closed.")
    assert demo.cli("switches", "--tenant", "shop")["items"] == []


def test_a_switch_takes_a_second_click_and_never_just_enter(demo, lead):
    lead.open("Switches")
    lead.locator("[name=kind]").select_option("writes")
    lead.get_by_label("Reason").fill("Refunds are going to unknown accounts")
    lead.keyboard.press("Enter")
    assert demo.cli("switches", "--tenant", "shop")["items"] == []
    for key in ("Tab", "Enter", "Tab", "Enter"):
        lead.keyboard.press(key)
    lead.says("It is stopped.")
    lead.locator("main summary", has_text="Resume").click()
    lead.inspect("switches-stopped")
    lead.press("Yes, do it")
    lead.says("Nothing is stopped")
    lead.goto(lead.url.partition("?")[0] + "?lang=zh-Hans")
    lead.inspect("switches-chinese")
