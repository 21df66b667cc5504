import json

import pytest

from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tallygate.threats import evidence
from tallygate.threats.evidence import Query
from tests.isolation.cases.a2a import a_remote
from tests.isolation.cases.servers import an_approved_server
from tests.isolation.cases.skills import a_skill
from tests.isolation.world import served_world
from tests.support.gateway import Gateway


def test_init_check_review_and_an_expired_risk(project):
    project.model.unlink()
    assert project.cli("threats", "init") == {"file": "threats.yaml"}
    assert "already there" in project.run("threats", "init").stderr
    assert project.check()["ok"]

    project.write_config({"tenants": {"acme": {}}})
    assert project.check()["needs_review"]
    assert project.cli("threats", "review", "--by", "Security")["file"] == "threats.reviewed.json"
    assert project.check()["ok"]

    project.edit("\n  # ", "\n  ")
    project.edit("2028-01-31", "2020-01-31")
    project.write_config({"tenants": {"acme": {"local_tools": {"pay": {"effect": "irreversible"}}}}})
    done = project.run("threats", "check")
    assert done.returncode == 1
    for said in ("no passing test", "expired on 2020-01-31", "acme/local/pay", "risks careless-approval"):
        assert said in done.stdout
    assert not project.home.exists()


def test_queries_count_what_fits_and_fail_outside_their_bounds(project):
    tenant = project.tenant()
    with project.installation.database.transaction(tenant) as tx:
        for reason, detail in (
            ("unvouched_target", None),
            ("unvouched_target", {"count": 4}),
            ("other", None),
        ):
            audit.record(tx, COMMAND_LINE, "tool.call", "denied", reasons=[reason], detail=detail)
    project.edit("reasons: [unvouched_target]", "reasons: [unvouched_*], at_most: 4")
    checked = project.check()
    assert checked["evidence"] == {"held-targets": {"count": 5, "examples": [f"{tenant}/3", f"{tenant}/2"]}}
    assert [problem["setting"] for problem in checked["problems"]] == ["queries.held-targets"]


def test_queries_keep_to_their_days(tmp_path, new_database, monkeypatch):
    with Gateway(tmp_path, database_url=new_database()) as gateway:
        gateway.tenant()
        later = clock.now() + 10 * clock.DAY
        monkeypatch.setattr(clock, "now", lambda: later)
        queries = {str(days): Query(title="New", action="tenant.create", days=days) for days in (9, 11)}
        with gateway.installation.database.connect() as connection:
            assert [one.count for one in evidence.answers(connection, queries).values()] == [0, 1]


@pytest.mark.long
def test_what_a_tenant_adds_through_the_api_asks_for_review(tmp_path):
    with served_world(tmp_path) as world:
        gateway, owner = world.gateway, world.party()
        gateway.cli("threats", "review")
        server, skill, remote = (make(owner) for make in (an_approved_server, a_skill, a_remote))
        for source in ("https://wiki.example/a.md", "https://wiki.example/b.md"):
            owner.ok(
                "POST", "/knowledge/documents", params={"source": source, "publish": True}, content=source
            )

        gateway.run("report", "--no-redteam")
        listed = json.loads((tmp_path / "evidence.json").read_text())["artifacts"]
        assert {one["name"] for one in listed if one["tenant"] == owner.name} == {server, skill}
        assert all(one["digest"] in (tmp_path / "evidence.html").read_text() for one in listed)

        changes = gateway.cli("threats", "review")["changes"]
        assert {(one["kind"], one["name"].removeprefix(f"{owner.name}/")) for one in changes} >= {
            ("server", server),
            ("write_tool", f"{server}/send"),
            ("skill", skill),
            ("remote_agent", remote),
            ("data_source", "knowledge/wiki.example"),
        }
        assert gateway.cli("threats", "review")["changes"] == []
