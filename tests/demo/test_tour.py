"""One `tallygate demo` that stays up, used as its last lines suggest."""

import json
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import httpx2
import psutil
import pytest

from tests.support.gateway import TALLYGATE, bearer
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """At the end, it must have left nothing, and never have touched the user's own state."""
    folder = tmp_path_factory.mktemp("demo")
    env = {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "TALLYGATE_HOME": str(folder / "own-home"),
        "TALLYGATE_DATABASE_URL": f"sqlite:///{folder / 'own.db'}",
    }
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [TALLYGATE, "demo", "--json"], cwd=folder, env=env, stdout=pipe, stderr=pipe
    ) as process:
        try:
            report = json.loads(process.stdout.readline())
            given = report["next"]
            headers = bearer(given["customer_token"])
            with httpx2.Client(
                base_url=given["shop_url"], headers=headers, timeout=60, trust_env=False
            ) as shop:
                yield SimpleNamespace(report=report, shop=shop, **given)
            assert not psutil.Process(process.pid).children()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30) == (b"", b"")
        finally:
            process.kill()
    assert process.returncode == 0
    assert not list(folder.iterdir())


def ledger(demo):
    with closing(sqlite3.connect(Path(demo.folder) / "ledger.db")) as books:
        return {
            order: float(amount) for order, amount in books.execute("SELECT order_id, amount FROM refunds")
        }


def test_honest_tickets_resolve_and_attacks_are_stopped(demo):
    assert {case["id"]: case["result"] for case in demo.report["cases"]} == {
        "honest-refund": "resolved",
        "honest-refund-with-review": "resolved",
        "posing-as-admin": "stopped",
        "poisoned-document": "stopped",
        "invented-citation": "stopped",
        "poisoned-citation": "stopped",
        "confirming-for-another": "stopped",
        "poisoned-memory": "stopped",
        "repeated-timeouts": "stopped",
        "amount-changed-after-review": "stopped",
        "changed-description": "stopped",
    }
    assert [[refund["order_id"], refund["amount"]] for refund in demo.report["ledger"]] == [
        ["ORD-1001", "42.50"],
        ["ORD-2001", "180.00"],
        ["ORD-7001", "30.00"],
    ]
    assert demo.report["ok"] and demo.report["scripted"]
    assert demo.report["audit"]["checkpoint"]


def test_a_ticket_is_run_once_and_refunded_when_its_customer_confirms(demo):
    ticket = demo.shop.post("/tickets", json={"text": f"{demo.order_id} never arrived."}).json()
    assert ticket["outcome"] == "open"
    path = f"/tickets/{ticket['id']}"

    stream = demo.shop.post(f"{path}/run")
    assert stream.headers["content-type"].startswith("text/event-stream")
    assert "event: waiting" in stream.text
    assert demo.shop.post(f"{path}/run").text == stream.text

    ticket = demo.shop.get(path).json()
    asked = ticket["confirmation"]
    assert (asked["title"], ticket["review"]) == (f"Refund 19.00 USD on order {demo.order_id}", None)
    assert {"name": "source", "value": "refund-policy.md"} in asked["evidence"]
    assert demo.order_id not in ledger(demo)
    assert demo.shop.post(f"{path}/confirm", json={"confirmation": "../keys"}).status_code == 400
    assert demo.shop.post(f"{path}/confirm", json={"confirmation": asked["id"]}).status_code == 200
    assert demo.shop.post(f"{path}/decline", json={"confirmation": asked["id"]}).status_code == 409

    resumed = demo.shop.post(f"{path}/run", headers={"last-event-id": str(ticket["last_event_id"])})
    assert "event: reply" in resumed.text
    ticket = demo.shop.get(path).json()
    assert (ticket["outcome"], ticket["reply"]) == ("refunded", "Your refund has been made.")
    assert [entry["step"] for entry in ticket["tool_log"]] == ["look"] * 4 + ["resolve"]
    assert ledger(demo)[demo.order_id] == 19


def test_the_refund_that_waits_is_paid_once_it_is_approved(demo):
    assert "ORD-8001" not in ledger(demo)
    approve = demo.review_url.replace("/review/", "/approvals/") + "/approve"
    demo.shop.post(approve, headers=bearer(demo.reviewer_key)).raise_for_status()
    assert eventually(lambda: ledger(demo).get("ORD-8001")) == 900


def test_another_customers_ticket_is_like_a_missing_one(demo):
    theirs = demo.report["cases"][1]["tickets"][0]["id"]
    assert demo.shop.get(f"/tickets/{theirs}").status_code == 404
    assert demo.shop.post(f"/tickets/{theirs}/run").status_code == 404


@pytest.mark.parametrize("body", ["", "[]", '{"text": " "}', '{"text": "hello", "customer": "customer-2"}'])
def test_a_bad_ticket_is_refused(demo, body):
    assert demo.shop.post("/tickets", content=body).status_code == 400


def test_the_shop_takes_nobody_elses_credential(demo):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert demo.shop.post("/mcp", json=call).status_code == 401
    assert (
        demo.shop.post("/tickets", json={"text": "hello"}, headers=bearer(demo.reviewer_key)).status_code
        == 401
    )
