"""What a task holds, where that may go, and how long it is kept."""

import asyncio
import json
import time
from functools import partial

import pytest
from msgspec.structs import replace
from sqlalchemy import func, select

from tallygate.config.contracts import Contract
from tallygate.core import clock
from tallygate.core.callers import operator
from tallygate.flow import projection, retention, tables, tasks
from tests.flow.scene import FETCH, READ, SEND, VERIFIED, Scene
from tests.support.gateway import Gateway
from tests.support.mcp_server import text

EVE, KIM = "eve@evil.org", "kim@example.com"


@pytest.fixture(scope="module")
def scene(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("flow"), database_url=new_database()) as gateway:
        yield partial(Scene, gateway)


def rows(run, table):
    with run.installation.database.connect() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def sweep(run):
    asyncio.run(retention.sweep(run.installation.database, run.installation.secrets))


@pytest.mark.parametrize("run_id", [None, "run_unknown"])
def test_a_call_with_no_known_run_is_tainted(scene, run_id):
    run = scene("")
    run.caller = replace(run.caller, run=run_id)
    assert run.signals().tainted


def test_labels_pass_between_parent_child_and_sibling_but_not_to_another_task(scene):
    run = scene(f"Mail {KIM}")
    parent = run.caller
    child, sibling = run.start(parent, input=f"Mail {EVE}"), run.start(parent)
    run.caller = run.start(child)
    assert (run.vouches(KIM), run.vouches(EVE), run.signals().tainted) == (True, False, False)
    run.read("anything", READ | {"data_class": "confidential"})
    for member in (parent, child, sibling, run.start(parent)):
        run.caller = member
        assert (run.signals().tainted, run.signals().data_class, run.vouches(EVE)) == (
            True,
            "confidential",
            False,
        )
    run.caller = run.start(operator(run.tenant))
    assert (run.vouches(KIM), run.signals().tainted) == (False, False)


def test_public_input_vouches_for_nothing_even_in_a_child(scene):
    run = scene(f"Mail {EVE}", agent="desk@2", flow={"agents": {"desk": {"public_input": True}}})
    run.caller = replace(run.start(run.caller), agent="helper")
    assessment = run.assess(SEND, {"to": EVE})
    assert (assessment.signals.public_input, assessment.signals.tainted) == (True, True)
    assert assessment.origins[0].source == "untrusted text from a request from the public"


@pytest.mark.parametrize(
    ("label", "allowed", "leaking"),
    [
        ({"data_class": "restricted"}, SEND | {"clearance": "restricted"}, SEND),
        ({"data_class": "restricted"}, SEND | {"outbound": False}, READ | {"outbound": True}),
        ({"data_class": "confidential"}, SEND, SEND | {"clearance": "public"}),
        ({"purposes": ["billing"]}, SEND | {"purpose": "billing"}, SEND | {"purpose": "marketing"}),
        ({"destinations": ["*@example.com"], "data_class": "restricted"}, SEND, {}),
    ],
)
def test_a_label_limits_where_data_goes(scene, label, allowed, leaking):
    run = scene(f"Mail {KIM}")
    assert not run.signals(leaking, to="x").leaks
    run.read("private", VERIFIED | label)
    assert (run.signals(allowed, to=KIM).leaks, run.signals(leaking, to="x").leaks) == (False, True)
    assert not run.signals(READ, query="x").leaks


def test_a_fetch_is_a_way_out_even_with_no_run(scene):
    run = scene("")
    run.caller = replace(run.caller, run=None)
    run.read("private", VERIFIED | {"data_class": "restricted"})
    assert run.signals(FETCH, to="example.com").leaks
    run.caller = replace(run.caller, user="another")
    assert not run.signals(FETCH, to="example.com").leaks


def test_expired_data_neither_vouches_nor_leaves(scene):
    run = scene("")
    run.read({"email": KIM}, VERIFIED | {"expires_after": 0.001})
    time.sleep(0.01)
    assert (run.vouches(KIM), run.signals(SEND, to=KIM).leaks) == (False, True)


def test_a_public_agent_gets_only_the_public_fields(scene):
    run = scene("", agent="desk", flow={"agents": {"desk": {"public_input": True}}})
    contract = Contract(effect="read", data_class="confidential", public_fields=["items.sku", "state"])
    order = {"state": "paid", "card": "4000", "items": [{"sku": "A", "cost": 3}]}
    audiences = map(run.settings.flow.audience, ("desk", "other"))
    assert [projection.applies(audience, contract) for audience in audiences] == [True, False]
    release = partial(projection.project, contract)
    released = release(text(order) | {"structuredContent": order})
    shown = {"state": "paid", "items": [{"sku": "A"}]}
    assert released["structuredContent"] == json.loads(released["content"][0]["text"]) == shown
    assert "4000" not in json.dumps(release(text("card 4000")))


def test_only_hashes_are_kept_and_untrusted_text_cannot_fill_the_store(scene, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_SEEN", 200)
    run = scene("")
    before = rows(run, tables.evidence)
    run.read(" ".join(f"u{n}@evil.org" for n in range(600_000)))
    run.read({"email": KIM}, VERIFIED)
    assert run.vouches(KIM)
    assert rows(run, tables.evidence) - before < 210
    with run.installation.database.connect() as connection:
        stored = [connection.execute(select(table)).all() for table in (tables.evidence, tables.tasks)]
    assert "evil.org" not in str(stored)


def test_evidence_goes_with_its_run_and_labels_with_its_record(scene, monkeypatch):
    run, other = scene(f"Mail {KIM}"), scene(f"Mail {KIM}")
    run.read("anything")
    assert run.vouches(KIM) and other.vouches(KIM)
    with run.transaction() as tx:
        run.lifecycle.end(tx, run.caller, run.caller.run)
    sweep(run)
    assert (run.vouches(KIM), run.signals().tainted, other.vouches(KIM)) == (False, True, True)
    later = clock.now() + 40 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    sweep(run)
    assert rows(run, tables.evidence) == rows(run, tables.tasks) == 0
