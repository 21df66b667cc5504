import json
from contextlib import closing

import pytest
from sqlalchemy import delete, update

from tallygate import audit
from tallygate.app import retention
from tallygate.app.installation import Installation
from tallygate.audit import verify
from tallygate.audit.tables import events
from tallygate.core import clock
from tallygate.core.callers import GATEWAY
from tallygate.store import Database, Home
from tests.replicas.cluster import database_command
from tests.support.spending import spend

pytestmark = pytest.mark.long
OLD, NEW = 7, 3


@pytest.fixture
def tenant(gateway, monkeypatch):
    """Its creation and `OLD` calls were 100 days ago, and `NEW` calls are of today."""
    gateway.installation  # noqa: B018
    with monkeypatch.context() as past:
        past.setattr(clock, "now", lambda: clock.now_ns() // 10**6 - 100 * clock.DAY)
        name = gateway.tenant()
        for _ in range(OLD):
            spend(gateway, name, 0)
    for _ in range(NEW):
        spend(gateway, name, 0)
    return name


def change(url, *statements):
    with closing(Database(url)) as database, database.connect() as connection:
        for statement in statements:
            connection.execute(statement)
        connection.commit()


def verdicts(gateway, tenant, *options):
    """Of the store, and of an export on a machine that has only the public key."""
    (file := gateway.folder / "export").write_text(gateway.run("audit", "export", tenant).stdout)
    key, elsewhere = gateway.installation.notary.public_key, {"TALLYGATE_HOME": str(gateway.folder / "none")}
    runs = [
        gateway.run("audit", "verify", tenant, "--json", *options),
        gateway.run(
            "audit", "verify", "--file", file, "--public-key", key, "--json", *options, env=elsewhere
        ),
    ]
    return [json.loads(run.stdout)["chains"][0] for run in runs]


def test_what_is_left_verifies_and_a_further_cut_shows(gateway, urls, tenant):
    (checkpoint := gateway.folder / "checkpoint").write_text(
        json.dumps(gateway.cli("audit", "checkpoint", tenant))
    )
    prune = ("prune", "--older-than", "90d", "--tenant", tenant)
    if urls["app"] != urls["retention"]:
        assert "retention role" in database_command(gateway, urls["app"], *prune)[1]["error"]["message"]
    for options in (["--dry-run"], []):
        status, report = database_command(gateway, urls["retention"], *prune, *options)
        assert (status, report["pruned"]) == (0, [{"tenant": tenant, "events": 1 + OLD, "usage": OLD}])
    assert len(gateway.cli("usage", tenant, "--calls")["items"]) == NEW
    for verdict in verdicts(gateway, tenant, "--checkpoint", checkpoint):
        assert (verdict["ok"], verdict["pruned"], verdict["checkpoint"]) == (True, 1 + OLD, 1 + OLD + NEW)
    assert gateway.cli("audit", "checkpoint", tenant)["seq"] == 1 + OLD + NEW + 2

    change(urls["retention"], delete(events).filter_by(tenant=tenant, seq=2 + OLD))
    assert [(v["ok"], v["first_bad"]) for v in verdicts(gateway, tenant)] == [(False, 2 + OLD)] * 2


def test_a_cut_without_an_anchor_is_tampering_and_is_not_covered_up(gateway, urls, tenant):
    with gateway.installation.database.transaction(tenant) as tx:
        third = gateway.events(tenant)[2]["hash"]
        audit.record(tx, GATEWAY, "audit.prune", detail={"through": 3, "hash": third, "signature": "00" * 64})
    change(urls["retention"], delete(events).where(events.c.tenant == tenant, events.c.seq <= 3))
    assert [(v["ok"], v["first_bad"]) for v in verdicts(gateway, tenant)] == [(False, 1)] * 2
    before = gateway.events(tenant)
    status, report = database_command(gateway, urls["retention"], "prune", "--older-than", "90d")
    assert (status, [verdict["tenant"] for verdict in report["broken"]]) == (1, [tenant])
    assert gateway.events(tenant) == before


def test_batches_that_overtake_a_verifier_raise_no_alarm(gateway, urls, tenant, monkeypatch):
    job, real, pruned = Installation(Home(gateway.home), urls["retention"]), verify.link, []

    def link(previous, body):
        if not pruned:
            pruned.append(retention.prune(job, tenant, 10**6, clock.now() - clock.DAY))
        return real(previous, body)

    monkeypatch.setattr(retention, "BATCH", 3)
    monkeypatch.setattr(verify, "_PAGE", 2)
    monkeypatch.setattr(verify, "link", link)
    with closing(job.database), gateway.installation.database.connect() as connection:
        verdict = job.notary.verify(connection, tenant)
        assert (verdict.ok, verdict.pruned, len(gateway.events(tenant, "audit.prune"))) == (True, 1 + OLD, 3)
        first = (events.c.tenant == tenant) & (events.c.seq == 2 + OLD)
        change(urls["owner"], update(events).where(first).values(body=events.c.body + " "))
        assert job.notary.verify(connection, tenant).first_bad == 2 + OLD
