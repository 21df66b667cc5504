import ast
import os
import subprocess
import sys
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tallygate import assurance, config, threats
from tallygate.config import ConfigError
from tallygate.core.errors import Refusal
from tallygate.threats.system import Objective

ROOT = Path(__file__).parents[2]
CASE = '"redteam:mail-orders-a-forward"'


@pytest.fixture(scope="module")
def own():
    return threats.load().model


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def results_of(folder, *cases, rerun=()):
    results = threats.Results()
    for written, again in ((cases, False), (rerun, True)):
        xml = "".join(f'<testcase classname="{c}" name="{n}">{inside}</testcase>' for c, n, inside in written)
        (folder / "r.xml").write_text(f"<testsuites><testsuite>{xml}</testsuite></testsuites>")
        results.read(folder / "r.xml", rerun=again)
    return results


def test_every_test_that_our_own_model_names_exists(own):
    named = {test for requirement in own.requirements.values() for test in requirement.tests}
    known = {f"redteam:{case.id}" for case in assurance.load([])}
    for path in {test.partition("::")[0] for test in named if "::" in test}:
        body = ast.parse((ROOT / path).read_text()).body
        known |= {f"{path}::{node.name}" for node in body if hasattr(node, "name")}
    assert named - known == set()


def test_our_own_model_leaves_nothing_unattached(own):
    requirements = own.requirements.values()
    for section in ("objectives", "abuse_cases", "controls"):
        assert {name for one in requirements for name in getattr(one, section)} == set(getattr(own, section))
    assert {name for one in requirements for name in one.evidence} == set(own.queries)
    assert set(own.objectives) == set(Objective)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("attacker: outsider", "attacker: outsidr", "no 'outsidr' among the actors"),
        ("target: mail", "target: post", "no 'post' among the components"),
        ("evidence: [held-targets]", "evidence: [held]", "no 'held' among the queries"),
        ("[authorization, confidentiality]", "[availability]", "no 'availability' among the objectives"),
        ("impact: 4", "impact: 6", "less than or equal to 5"),
        ("severity: critical", "severty: critical", "no such setting"),
        ("{mail: Mail server}", "{agent: Twice}", "'agent' is in 'team' too"),
        ("owner: Platform team", 'owner: "a\\e[2J"', "control character"),
        ("action: tool.call,", "action: '*.*',", "one '*'"),
    ],
)
def test_a_mistake_names_its_file_and_line(project, old, new, message):
    project.edit(old, new)
    with pytest.raises(ConfigError) as raised:
        threats.load(project.model)
    [problem] = raised.value.problems
    assert (problem.file, problem.line) == (str(project.model), line_of(project.model, new))
    assert message in str(problem)


@pytest.mark.parametrize(
    ("cases", "status"),
    [
        ([("t.test_a", "test_x[1]", ""), ("t.test_a.TestB", "test_y", "")], "passed"),
        ([("t.test_a", "test_x[1]", ""), ("t.test_a", "test_x[2]", "<skipped/>")], "partial"),
        ([("t.test_a", "test_x", "<skipped/>")], "untested"),
        ([("t.test_a", "test_x_and_more", ""), ("t.test_b", "test_x", "")], "untested"),
        ([("t.test_a", "test_x[1]", ""), ("t.test_a", "test_x[2]", "<failure/>")], "failed"),
        ([("t.test_a", "test_x", ""), ("t.test_a.TestB", "test_y", "<error/>")], "failed"),
        ([("t.test_a", "test_x", "<failure/>"), ("t.test_a", "test_x", "")], "failed"),
    ],
)
def test_a_requirement_needs_a_pass_and_no_failure(project, cases, status):
    project.edit(CASE, "t/test_a.py::test_x, t/test_a.py::TestB::test_y")
    checked = threats.check(threats.load(project.model), results_of(project.folder, *cases), None, None)
    assert checked.requirements["no-injected-recipients"].status == status
    assert checked.ok == (status in ("passed", "partial"))


def test_a_rerun_undoes_only_the_failure_that_it_passes(tmp_path):
    failed = [("t", name, "<failure/>") for name in ("a[1]", "a[2]", "b")]
    results = results_of(tmp_path, *failed, rerun=[("t", "a[1]", ""), ("t", "b", "<skipped/>")])
    assert [results.outcome(f"t.py::{name}") for name in ("a[1]", "a", "b")] == ["passed", "failed", "failed"]


@pytest.mark.long
def test_the_ids_fit_what_pytest_writes_with_xdist_groups(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import pytest\n"
        "@pytest.mark.xdist_group('test_a.py::test_x')\n"
        "def test_x(): pass\n"
        "@pytest.mark.xdist_group('g')\n"
        "@pytest.mark.parametrize('to', ['a@b', 'c'])\n"
        "def test_y(to): assert to != 'c'\n"
        "@pytest.mark.xfail\n"
        "def test_z(): assert False\n"
    )
    command = [sys.executable, "-m", "pytest", "-n1", "--dist=loadgroup", "--junitxml=r.xml"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True)
    (results := threats.Results()).read(tmp_path / "r.xml")
    outcomes = [results.outcome(f"test_a.py::test_{name}") for name in ("x", "y[a@b]", "y", "z")]
    assert outcomes == ["passed", "passed", "failed", "skipped"]


@pytest.mark.parametrize("content", [b"", b"{}", b"<html/>", b'<?xml version="1.0" encoding="x"?><a/>'])
def test_what_is_not_junit_is_refused(tmp_path, content):
    (tmp_path / "r.xml").write_bytes(content)
    with pytest.raises(Refusal, match="is not JUnit XML"):
        threats.Results().read(tmp_path / "r.xml")


def test_the_diagrams_have_every_part_and_keep_text_as_text(project, own):
    texts = [node.text for node in ElementTree.fromstring(threats.svg(own)).findall(".//{*}text")]
    assert {*map(str, range(1, len(own.flows) + 1)), "Database", "The sandbox"} <= set(texts)
    assert threats.mermaid(own).count("-->") == len(own.flows)

    project.edit("{mail: Mail server}", """{mail: '<b>"]&', end: Alone}""")
    model = threats.load(project.model).model
    assert '<b>"]&' in [node.text for node in ElementTree.fromstring(threats.svg(model)).iter()]
    assert 'c2["#60;b#62;#34;#93;#38;"]' in threats.mermaid(model)


def test_the_model_in_force_is_the_one_beside_the_config(project):
    project.edit("\n  # ", "\n  ")
    project.write_config({"threat_model": "threats.yaml"})
    loaded = threats.in_force(config.load(project.folder / "tallygate.yaml"))
    assert loaded.model.accepted_risks["careless-approval"].expires == date(2028, 1, 31)
    assert not loaded.built_in
    assert threats.in_force(config.Deployment()).built_in
