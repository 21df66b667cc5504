"""Each main job, in Chromium, on what the demo leaves behind."""

import json
import re
from itertools import takewhile

import httpx2
import pytest

from tests.console.browser import SIZES
from tests.support.gateway import PLAIN_HTTP, bearer

pytestmark = pytest.mark.long


def file_a_ticket(demo):
    with httpx2.Client(headers=bearer(demo.customer_token), timeout=30, **PLAIN_HTTP) as customer:
        text = f"{demo.order_id} never arrived."
        ticket = next(iter(customer.post(f"{demo.shop_url}/tickets", json={"text": text}).json().values()))
        customer.post(f"{demo.shop_url}/tickets/{ticket}/run").raise_for_status()


def test_a_lead_reads_the_overview_in_both_languages(demo, tab):
    lead = tab(demo.console_url)
    lead.says("scripted")
    assert lead.locator(".chart rect").count() >= 2
    lead.locator("summary", has_text="Usage as CSV").click()
    with lead.expect_download() as download:
        lead.follow("This month")
    assert '"scripted"' in download.value.path().read_text()
    lead.press("Acknowledge")
    lead.says("The alert is acknowledged.")
    lead.locator(".tenant summary").click()
    lead.get_by_role("link", name="简体中文").click()
    lead.says("按模型")
    lead.inspect("overview-chinese")


def test_an_engineer_sees_why_a_call_stopped_and_takes_over(demo, tab):
    engineer = tab(demo.link("shop", "admin", "approver", "auditor"))
    engineer.open("Runs")
    for _ in takewhile(
        lambda row: "Waiting" not in row, ["", *engineer.locator("tbody tr").all_inner_texts()]
    ):
        engineer.keyboard.press("j")
    engineer.keyboard.press("Enter")
    engineer.says("How a call came to be stopped")
    picture = engineer.locator(".path").first.inner_text()
    assert re.search("a request from the public.*billing/create_refund.*Needs a reviewer", picture, re.DOTALL)
    engineer.inspect("run")
    engineer.press("Pause")
    engineer.says("The agent stops before its next move.")
    engineer.press("Take over")
    engineer.get_by_label("Your reply").fill("I will look into it myself.")
    engineer.press("Send")
    engineer.says("A person replied")


def test_a_reviewer_approves_on_a_phone(demo, tab):
    stranger = tab(demo.review_url)
    stranger.get_by_label("Key or staff token").fill(demo.reviewer_key)
    stranger.press("Show the request")
    stranger.says("What will happen")
    stranger.inspect("review-shown")

    reviewer = tab(demo.link("shop", "approver", user="kim"))
    reviewer.says("Calls that wait for a person")
    reviewer.goto(demo.review_url)
    reviewer.set_viewport_size(SIZES["phone"])
    approve, reject = (reviewer.get_by_role("button", name=name) for name in ("Approve", "Reject"))
    assert reviewer.locator("h1").inner_text() in approve.inner_text()
    for side in ("width", "height"):
        assert approve.bounding_box()[side] == reject.bounding_box()[side]
    approve.click()
    reviewer.says("Your approval is recorded.")


def test_a_confirmation_reaches_its_users_open_inbox(demo, tab):
    customer = tab(demo.link("shop", "user", user=demo.customer))
    customer.says("Nothing is waiting")
    file_a_ticket(demo)
    customer.follow(demo.order_id)
    customer.press("Reject")
    customer.says("Rejected. The call does not run.")
    assert customer.faults == []


def test_a_reviewer_resolves_an_unknown_outcome_without_any_script(demo, tab):
    reviewer = tab(demo.link("shop", "approver"), java_script_enabled=False)
    reviewer.follow("Writes whose outcome is unknown: 1")
    reviewer.says("mail/send_receipt")
    reviewer.press("It happened")
    reviewer.says("Every write is accounted for")
    assert demo.cli("operation", "list", "shop")["items"] == []


def test_an_auditor_searches_verifies_and_exports(demo, tab):
    auditor = tab(demo.link("shop", "auditor"))
    auditor.press("Verify the chain")
    auditor.says("The chain is sound.")
    auditor.keyboard.press("/")
    auditor.keyboard.type("create_refund\n")
    auditor.says("resource_not_owned")
    auditor.inspect("audit-search")
    with auditor.expect_download() as download:
        auditor.follow("Export")
    assert json.loads(download.value.path().read_text().splitlines()[-1])["action"] == "audit.export"
    auditor.press("Sign a checkpoint")
    auditor.says("signature")
    auditor.inspect("checkpoint")


def test_the_operator_sets_a_team_up(demo, tab):
    operator = tab(demo.link())
    operator.open("Tenants")
    operator.get_by_label("Name").fill("support")
    operator.press("Create the tenant")
    operator.says("Connect a client")
    operator.inspect("overview-empty")
    operator.open("Budgets")
    operator.get_by_label("Monthly budget").and_(operator.locator("input")).fill("1200")
    operator.press("Save")
    operator.says("1,200.00")
    operator.open("Keys")
    operator.follow("New key")
    operator.get_by_label("Name", exact=False).first.fill("Ticket triage")
    operator.press("Create the key")
    operator.says(re.compile("ak_[0-9a-f]{48}"))
    operator.inspect("key-secret")
    operator.follow("I have stored it")
    operator.locator("summary", has_text="Revoke").click()
    operator.press("Yes, do it")
    operator.says("The key is revoked.")
    operator.locator(".tenant summary").click()
    operator.press("Sign out")
    operator.says("Sign in with the key")


def test_the_operator_finds_the_demo_in_the_registry_and_the_policy(demo, tab):
    operator = tab(demo.link())
    operator.open("Registry")
    operator.follow("Everything")
    operator.inspect("registry-everything")
    operator.locator("tr", has_text="Hosted agent").first.get_by_role("link").click()
    operator.inspect("registry-agent")
    operator.open("Policy")
    operator.follow("Decisions")
    operator.follow("billing/create_refund")
    operator.follow("Open its run")
    operator.locator(".timeline summary").first.click()
    operator.follow("Explain this decision")
    operator.says("What the policy was told")
    operator.goto(f"{demo.gateway_url}/console/registry?all=1&tenant=_system")
    operator.follow("scripted")
    operator.says("Model route")
