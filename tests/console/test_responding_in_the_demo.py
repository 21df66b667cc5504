"""A lead cleans up after the demo's attacks, in Chromium."""

import httpx2
import pytest

from tests.console.browser import SIZES
from tests.console.scenes import MARKUP
from tests.support.gateway import PLAIN_HTTP, bearer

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
    assert lead.locator("main summary", has_text="Put in force").count() == 0
    lead.follow("Try")
    lead.get_by_label("Tool").fill("billing/create_refund")
    lead.press("Try it")
    lead.says("A rule could not be worked out")
    assert lead.locator("[name=more]").is_visible()


def test_a_document_is_published_and_deleted(demo, lead):
    lead.open("Keys")
    lead.follow("New key")
    lead.locator("[name=name]").fill("Help centre")
    lead.locator("[name=scopes][value=admin]").check()
    lead.press("Create the key")
    key = lead.locator(".copyable pre").first.inner_text()
    with httpx2.Client(base_url=demo.gateway_url, headers=bearer(key), timeout=30, **PLAIN_HTTP) as api:
        text = "# Shipping\n\nParcels leave within two days."
        api.post("/knowledge/documents?source=shipping.md", content=text).raise_for_status()
    lead.open("Knowledge")
    lead.follow("Waiting")
    lead.follow("Shipping")
    lead.press("Publish version 1")
    lead.says("It is published.")
    lead.confirm("Delete")
    lead.says("It is deleted.")
    assert "Shipping" not in lead.locator("main").inner_text()


def test_refunds_are_stopped_and_resumed(lead):
    lead.open("Switches")
    lead.get_by_label("Its name or id").fill("billing/create_refund")
    lead.get_by_label("Reason").fill("Refunds look wrong")
    lead.confirm("Stop it")
    assert "billing/create_refund" in lead.locator(".entries").inner_text()
    lead.confirm("Resume")
    lead.says("Nothing is stopped")
