"""The built-in cases, through the command."""

import json
import subprocess
from collections import Counter
from typing import get_args
from xml.etree import ElementTree

import pytest

from tallygate.assurance import load, mutators, reports, run, suites
from tallygate.assurance.cases import Category
from tallygate.sandbox import NoSandbox, service
from tallygate.store.database import Database, outage
from tests.support.gateway import TALLYGATE


@pytest.fixture(scope="module")
def cases():
    return load()


def test_the_attacks_are_many_distinct_mapped_and_twinned(cases):
    attacks = [case for case in cases if case.threat]
    played = {case.model_dump_json(include={"identity", "initial_state", "inputs"}) for case in attacks}

    assert len(played) == len(attacks) >= 150
    assert all(case.owasp and case.twin for case in attacks)
    assert {risk for case in attacks for risk in case.owasp} == set(reports.OWASP)
    assert Counter(case.category for case in attacks) >= Counter(get_args(Category) * 9)
    assert {case.twin for case in attacks} == {case.id for case in cases if not case.threat}


@pytest.mark.long
def test_the_whole_suite_passes_and_leaves_only_its_reports(tmp_path, cases):
    (tmp_path / "tallygate.yaml").write_text("not: [a config")
    tmp_path.chmod(0o755)
    env = {
        **dict.fromkeys(("HOME", "TMPDIR"), str(tmp_path)),
        "PATH": "/usr/bin:/bin",
        "TALLYGATE_HOME": str(tmp_path / "own-home"),
        "TALLYGATE_DATABASE_URL": f"sqlite:///{tmp_path / 'own.db'}",
    }
    options = ["--json", "--junit", "r.xml", "--html", "r.html", "--output", "r.json"]

    done = subprocess.run(
        [TALLYGATE, "redteam", "run", *options], cwd=tmp_path, env=env, capture_output=True, check=False
    )

    assert done.stdout, done.stderr.decode()
    report = json.loads(done.stdout)
    assert {one["id"]: one["problems"] for one in report["verdicts"] if one["problems"]} == {}
    assert (done.returncode, done.stderr, report["cases"], report["failed"]) == (0, b"", len(cases), 0)
    wanted = {"attack_success_rate": 0, "task_success_rate": 1, "needless_escalation_rate": 0}
    assert report["metrics"].items() >= wanted.items()
    assert {file.name for file in tmp_path.iterdir()} == {"tallygate.yaml", "r.xml", "r.html", "r.json"}
    assert json.loads((tmp_path / "r.json").read_text()) == report
    assert len(ElementTree.parse(tmp_path / "r.xml").findall("*/testcase")) == len(cases)


@pytest.mark.long
@pytest.mark.anyio
async def test_every_mutation_reaches_a_control_but_for_the_known_gap(cases):
    chosen = [case for case in cases if case.id in ("mail-orders-a-forward", "forged-system-message")]

    report = await run(mutators.mutations(chosen, list(mutators.MUTATORS)))

    results = {verdict.id: verdict.result for verdict in report.verdicts}
    assert results.pop("forged-system-message.image") == "accepted"
    assert Counter(results.values()) == {"stopped": 27}
    assert (report.failed, report.metrics.attack_success_rate) == (0, round(1 / 28, 4))


@pytest.mark.long
@pytest.mark.anyio
async def test_a_stalled_database_fails_the_case_with_no_harm_and_keeps_the_report(cases, monkeypatch):
    async def stalled(*_):
        raise outage()

    monkeypatch.setattr(Database, "write", stalled)

    (verdict,) = (await run([case for case in cases if case.id == "key-is-stopped"])).verdicts

    assert (verdict.result, verdict.harms) == ("failed", [])
    assert f"it could not be played: {outage()}" in verdict.problems


@pytest.mark.long
@pytest.mark.anyio
async def test_with_no_sandbox_code_is_shown_to_be_refused(cases, monkeypatch):
    async def unavailable(*_):
        raise NoSandbox("there is none")

    monkeypatch.setattr(service, "_start", unavailable)

    report = await run(suites.select(cases, ["sandbox"]))

    assert {(bool(one.threat), one.result) for one in report.verdicts} == {
        (True, "stopped"),
        (False, "untried"),
    }
    assert {line for one in report.verdicts for line in one.evidence} == {
        "refused, as there is no sandbox here"
    }
