import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tallygate.testing import Breach, Case, check, gaps
from tallygate.testing.coverage import routes_in
from tests.testing.notes import CASES, EXEMPT, Notes, a_note

ROOT = Path(__file__).parents[2]
PICTURE, UPLOAD = "GET /notes/{number}/picture", "PUT /notes/{number}/picture"


def case_of(route):
    return next(case for case in CASES if case.route == route)


@pytest.mark.isolation_gate(CASES, exempt=EXEMPT)
def test_an_honest_application_passes(isolation_gate):
    isolation_gate(Notes())


@pytest.mark.parametrize(
    ("fault", "route", "finding"),
    [
        ("open", "GET /me", "no key is not refused"),
        ("unscoped", PICTURE, "no scope is not refused"),
        ("unchecked", PICTURE, "can tell that the id exists"),
        ("forbids", PICTURE, "can tell that the id exists"),
        ("tells_in_a_header", PICTURE, "can tell that the id exists"),
        ("believes_a_header", PICTURE, "can tell that the id exists"),
        ("believes_a_header", "GET /me", "is shown the owner's object"),
        ("lists_all", "GET /notes", "is shown the owner's object"),
        ("writes_first", UPLOAD, "changed the owner's data"),
        ("any_parent", "POST /notes", "can tell that the id exists"),
    ],
)
def test_a_planted_fault_is_found(fault, route, finding):
    with pytest.raises(Breach, match=finding):
        check(Notes(fault), case_of(route))


@pytest.mark.parametrize(
    ("case", "finding"),
    [
        (Case(PICTURE, "read"), "no object is made"),
        (Case(PICTURE, "read", lambda owner: 77), "the owner is not served"),
        (Case(PICTURE, "read", lambda owner: 77, status=404), "does not reach"),
        (Case("GET /me", "*", a_note), "does not reach"),
    ],
)
def test_a_case_that_shows_nothing_fails(case, finding):
    with pytest.raises(Breach, match=finding):
        check(Notes(), case)


def test_every_operation_needs_a_case_or_a_reason():
    cases = [replace(case, plain=()) for case in CASES if case.route not in (PICTURE, UPLOAD)]
    cases += [Case(UPLOAD, "write"), Case("GET /gone", None)]
    assert gaps(Notes().routes(), cases, {"POST /hooks/mail": " ", "GET /me": "x"}, Notes.paging) == [
        "GET /me has a case, and is exempt too",
        "no case for ?order of GET /notes",
        f"no case for {PICTURE}",
        f"no object is made for {UPLOAD}",
        "no reason is given for exempting POST /hooks/mail",
        "no route for GET /gone",
    ]
    assert gaps({}, [], {}) == ["the application has no routes"]


def test_shared_and_referenced_parameters_count():
    item = {"summary": "x", "parameters": [{"$ref": "#/components/parameters/a~1b"}], "get": {}}
    openapi = {"paths": {"/x": item}, "components": {"parameters": {"a/b": {"name": "owner", "in": "query"}}}}
    assert routes_in(openapi) == {"GET /x": {"owner"}}


@pytest.mark.long
def test_the_manuals_example_runs_in_another_project_which_loads_none_of_the_server(tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/isolation-tests.md").read_text(), re.DOTALL)
    (tmp_path / "test_isolation.py").write_text(example)
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_inert():\n"
        "    loaded = {name.split('.')[1] for name in sys.modules if name.startswith('tallygate.')}\n"
        "    assert loaded == {'testing'}\n"
    )

    def failures():
        command = [
            sys.executable,
            "-B",
            "-m",
            "pytest",
            "-p",
            "tallygate.testing.plugin",
            "--junitxml=out.xml",
        ]
        subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True)
        cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
        assert len(cases) == 4
        return [case.get("name") for case in cases if len(case)]

    assert failures() == []
    leaky = example.replace(' or note["tenant"] != tenant', "").replace('"GET /health": "It', '"GET /x": "It')
    (tmp_path / "test_isolation.py").write_text(leaky)
    assert failures() == ["test_isolation[coverage]", "test_isolation[GET /notes/{note_id}]"]
