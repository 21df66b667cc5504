"""The steps that every kind shares, on both databases."""

from datetime import UTC, datetime, timedelta

import pytest

from tallygate.config.manifests import Manifest
from tallygate.config.registry import Canary
from tallygate.core.callers import COMMAND_LINE, CONFIG_FILE, Caller
from tallygate.core.errors import Conflict, Refusal
from tallygate.core.findings import Finding, Severity
from tallygate.registry import (
    Artifact,
    Candidate,
    Kind,
    Releases,
    Stage,
    State,
    Version,
    declared,
    examine,
    lifecycle,
    monitoring,
    overview,
    record_drift,
    updates,
    with_manifest,
)
from tallygate.store import Changes
from tests.support.gateway import Gateway

pytestmark = pytest.mark.anyio

BLOCKING = Finding("steals", Severity.BLOCK, "SKILL.md", "asks for keys")
TODAY = datetime.now(UTC).date()


class Team:
    def __init__(self, gateway):
        self.gateway, self.database = gateway, gateway.installation.database
        self.name = gateway.tenant()
        self.artifact = Artifact(self.name, Kind.SKILL, "pdf")
        self.changes = Changes(self.database)
        self.releases = Releases(self.changes, Kind.SKILL)

    def change(self, work, *arguments, **options):
        with self.database.transaction(self.name) as tx:
            return work(tx, *arguments, **options)

    def step(self, step, *arguments, **options):
        return self.change(step, COMMAND_LINE, self.artifact, *arguments, **options)

    def candidate(self, text, **manifest):
        return Candidate(self.artifact, with_manifest({"text": text}, Manifest(**manifest)))

    def submit(self, text, findings=(), **manifest):
        return self.change(
            lifecycle.submit, COMMAND_LINE, self.candidate(text, **manifest).adding(findings)
        ).digest

    def release(self, text, canary=None, **manifest):
        return self.step(lifecycle.approve, self.submit(text, **manifest), canary=canary)

    def caller(self, credential="key", **more):
        return Caller(tenant=self.name, actor=COMMAND_LINE, scopes=frozenset(), credential=credential, **more)

    async def got(self, **caller):
        await self.changes.refresh()
        version = await self.releases.get(self.caller(**caller), "pdf")
        return version and version.content["text"]

    def alerts(self):
        return self.gateway.alert_kinds(self.name)

    def status(self):
        with self.database.connect() as connection:
            return overview.standing(connection, self.artifact).status


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("lifecycle"), database_url=new_database()) as gateway:
        yield gateway


@pytest.fixture
def team(gateway):
    return Team(gateway)


async def test_only_the_digest_that_waits_can_be_approved(team):
    first, second = team.submit("one"), team.submit("two")
    assert (await team.got(), team.status()) == (None, "quarantined")
    with pytest.raises(Conflict, match="has the digest"):
        team.step(lifecycle.approve, first)
    team.step(lifecycle.approve, second)
    team.submit("three")
    assert await team.got() == "two"


async def test_the_digest_covers_the_manifest(team):
    assert team.submit("one") != team.submit("one", permissions={"network": ["a.example"]})


async def test_a_blocking_finding_needs_a_reason_which_is_audited(team):
    digest = team.submit("one", [BLOCKING])
    for reason, message in ((None, "block its approval: steals"), ("  ", "needs a reason")):
        with pytest.raises(Refusal, match=message):
            team.step(lifecycle.approve, digest, override=reason)
    team.step(lifecycle.approve, digest, override="a fixture")
    [event] = team.gateway.events(team.name, "skill.override")
    assert (event["detail"]["rules"], event["detail"]["reason"]) == (["steals"], "a fixture")
    assert await team.got() == "one"


async def test_a_stage_that_cannot_run_blocks_and_a_wider_update_is_flagged(team):
    async def broken(candidate):
        raise RuntimeError("a secret")

    team.release("one", permissions={"network": ["a.example"]})
    wider = team.candidate("one", permissions={"network": ["a.example", "b.example"]})
    dossier = (await examine(wider, [Stage("broken", broken), updates.stage(team.database)])).dossier
    found = [(finding.rule, finding.severity) for finding in dossier.findings]
    assert found == [("stage_failed", "block"), ("permissions_widened", "review")]
    assert dossier.stages == ("update",)
    assert "a secret" not in str(dossier)


async def test_rollback_goes_further_back_each_time_but_not_past_a_withdrawal(team):
    team.release("disowned")
    team.release("withdrawn")
    team.step(lifecycle.withdraw)
    assert (await team.got(), team.status()) == (None, "withdrawn")
    for text in ("one", "two", "three"):
        team.release(text)
    for text in ("two", "one"):
        team.step(lifecycle.rollback)
        assert await team.got() == text
    with pytest.raises(Conflict, match="no earlier version"):
        team.step(lifecycle.rollback)


async def test_a_canary_reaches_its_share_and_a_task_keeps_its_version(team):
    team.release("old")
    team.release("new", Canary(percent=30, users=["ann"], keys=["key_1"]))
    runs = [f"run_{number}" for number in range(100)]
    got = [await team.got(credential=run, run=run) for run in runs]
    assert 15 < got.count("new") < 45
    assert got == [await team.got(credential="child", run="child", root=run) for run in runs]
    named = [
        await team.got(credential=run, run=run, **who)
        for run in runs[:5]
        for who in ({"user": "ann"}, {"key": "key_1"})
    ]
    assert set(named) == {"new"}
    team.step(lifecycle.promote)
    assert {await team.got(credential=run, run=run) for run in runs[:10]} == {"new"}
    team.step(lifecycle.rollback)
    assert await team.got(user="ann") == "old"


async def test_a_canary_that_fails_too_often_is_rolled_back(team):
    team.release("old")
    canary = team.release("new", Canary(percent=100, max_error_percent=25, min_uses=4))
    for failed in (True, False, False, False):
        await team.releases.count_use(team.caller(), "pdf", canary, failed=failed)
    assert await team.got() == "new"
    await team.releases.count_use(team.caller(), "pdf", canary, failed=True)
    assert (await team.got(), team.alerts()) == ("old", ["registry.rollback"])


async def test_drift_is_told_once_ends_a_canary_and_can_hold_the_version(team):
    approved = team.release("old")
    team.release("new", Canary(percent=100))
    assert [team.change(record_drift, team.artifact, "it moved") for _ in range(2)] == [True, False]
    assert (await team.got(), team.status()) == ("old", "drifted")
    assert team.alerts() == ["registry.rollback", "skill.drift"]
    team.change(record_drift, team.artifact, "it moved again", hold=True)
    assert (await team.got(), team.status()) == (None, "held")
    team.step(lifecycle.approve, approved.digest)
    assert (await team.got(), team.status()) == ("old", "approved")


async def test_a_review_date_alerts_once_and_expiry_withholds(team):
    team.release("one", review_by=TODAY, expires=TODAY + timedelta(days=2))
    for _ in range(2):
        await monitoring.announce_dates(team.database)
    assert (await team.got(), team.status(), team.alerts()) == ("one", "review_due", ["registry.review_due"])
    team.release("two", expires=TODAY)
    assert (await team.got(), team.status()) == (None, "expired")
    await monitoring.announce_dates(team.database)
    assert team.alerts() == ["registry.expired", "registry.review_due"]


async def test_a_rollback_stands_until_the_file_changes(team):
    def declare(text, **options):
        team.change(
            declared.declare, CONFIG_FILE, Kind.SKILL, {"pdf": {"text": text}} if text else {}, **options
        )

    declare("one")
    declare("two")
    team.step(lifecycle.rollback)
    declare("two")
    assert await team.got() == "one"
    declare("three", quarantine=True)
    assert await team.got() == "one"
    declare("three")
    assert await team.got() == "three"
    declare(None)
    assert await team.got() is None
    declare("three")
    assert await team.got() == "three"


def test_a_first_sandbox_narrows_a_server_and_first_permissions_widen_a_skill(team):
    bare = team.candidate("one")
    approved = Version(1, "", bare.content, "", 0, State.APPROVED)
    skill = team.candidate("one", permissions={"network": ["a.example"]})
    server = Candidate(Artifact(team.name, Kind.MCP_SERVER, "files"), skill.content)
    assert [one.rule for one in updates.of_manifest(server, approved)] == ["permissions_narrowed"]
    assert [one.rule for one in updates.of_manifest(skill, approved)] == ["permissions_widened"]
