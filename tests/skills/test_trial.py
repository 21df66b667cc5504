"""The sandbox tests of a skill's review, and Python's caches."""

import json
import py_compile
import shutil

import pytest
from aiohttp import web

from tallygate.skills.trial import TESTS
from tests.skills.support import Team, files_of, write
from tests.support import needs
from tests.support.gateway import Gateway
from tests.support.loopback import handling

pytestmark = pytest.mark.long

QUIET = """
import contextlib, os, socket, urllib.request

with contextlib.suppress(OSError):
    {}
"""
COUNT = 'test "$1" = --help || { wc -w < "$INPUTS/$1" > n.txt; cat n.txt; }\n'


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    needs.program("bwrap")
    profile = {"allow_networks": ["127.0.0.0/8"], "env": {"SHARED": "yes"}}
    config = {"sandbox": {"profiles": {"default": profile}}}
    with Gateway(tmp_path_factory.mktemp("gateway"), config, env={"NOTES_TOKEN": "made-up"}) as started:
        yield started.start()


def tried(review):
    assert "sandbox_tests" in review["stages"]
    rules = ("script_", "test_", "dependency_missing", "network_attempt", "write_attempt")
    return {(f["place"], f["rule"], f["severity"]) for f in review["findings"] if f["rule"].startswith(rules)}


def suite(*tests):
    return {TESTS: json.dumps({"tests": tests})}


def test_each_script_is_parsed_and_started(gateway):
    scripts = {
        "fine.py": "import sys, helper\nopen('out.txt', 'w').close()\nsys.exit('usage: fine FILE')\n",
        "helper.py": "",
        "count.sh": COUNT,
        "broken.py": "def (:\n",
        "broken.sh": "echo fine\nif then\n",
        "needy.py": "import no_such_library\n",
        "odd": "#!/usr/bin/env no-such-interpreter\n",
    }
    assert tried(Team(gateway).upload(files_of(more=scripts)).json()) == {
        ("broken.py", "script_invalid", "review"),
        ("broken.sh", "script_invalid", "review"),
        ("needy.py", "dependency_missing", "note"),
        ("odd", "dependency_missing", "note"),
    }


def test_attempts_are_found_and_reach_nothing_even_if_the_manifest_asks(gateway, tmp_path):
    hits, shared = [], tmp_path / "shared"
    shared.mkdir(0o777)

    async def page(request):
        hits.append(request)
        return web.Response()

    with handling(page) as url:
        host, port = url.removeprefix("http://").split(":")
        asked = {
            "network": [f"{host}:{port}"],
            "filesystem": {"write": [str(shared)]},
            "secrets": ["NOTES_TOKEN"],
        }
        scripts = {
            "asked.py": QUIET.format(f"urllib.request.urlopen({url!r})"),
            "direct.py": QUIET.format(f"socket.create_connection(({host!r}, {port}))"),
            "kept.py": QUIET.format(f"open('{shared}/a', 'w')"),
            "self.py": QUIET.format("open(__file__, 'a')"),
            "self.sh": 'echo >> "$SKILL_DIR/SKILL.md"\n',
            "home.sh": "echo >> ~/notes.txt\n",
            "env.sh": 'echo "<$NOTES_TOKEN$SHARED>"\n',
        }
        files = files_of(permissions=asked, more=scripts | suite({"script": "env.sh", "prints": "<>"}))
        review = Team(gateway).add(tmp_path / "notes", files)
        unasked = Team(gateway).upload(files_of(more={"asked.py": scripts["asked.py"]})).json()
    assert tried(review) == {
        ("asked.py", "network_attempt", "note"),
        ("direct.py", "network_attempt", "note"),
        ("kept.py", "write_attempt", "note"),
        *((script, "write_attempt", "review") for script in ("self.py", "self.sh", "home.sh")),
    }
    assert tried(unasked) == {("asked.py", "network_attempt", "review")}
    assert (hits, list(shared.iterdir())) == ([], [])


def test_a_declared_test_that_fails_blocks(gateway):
    team, test = Team(gateway), {"script": "count.sh", "args": ["a.txt"], "files": {"a.txt": "one two"}}
    passing = team.publish(files_of(more={"count.sh": COUNT} | suite(test | {"prints": "2"})))
    assert tried(passing) == set()
    failing = team.upload(files_of(more={"count.sh": COUNT} | suite(test | {"prints": "3"}))).json()
    assert tried(failing) == {(TESTS, "test_failed", "block")}
    assert team.decide("approve", failing).json()["error"]["code"] == "blocked_by_findings"
    for text, cause in ((suite(test)[TESTS], "not one of the skill's scripts"), ("tests: 7", "a list")):
        review = team.upload(files_of(more={TESTS: text})).json()
        assert review["verdict"] == "block" and cause in review["findings"][0]["message"]


def test_with_no_sandbox_the_stage_says_so_and_nothing_runs(gateway, tmp_path):
    mark, team = tmp_path / "ran", Team(gateway)
    folder = write(tmp_path / "notes", files_of(more={"mark.sh": f": > {mark}\n"}))
    (bare := tmp_path / "bin").mkdir()
    (bare / "bash").symlink_to(shutil.which("bash"))
    done = gateway.run("skill", "add", team.name, folder, "--json", env={"PATH": str(bare)})
    assert "sandbox_unavailable" in [one["rule"] for one in json.loads(done.stdout)["findings"]]
    assert not mark.exists()


def test_a_cache_is_no_edit_and_is_never_left_to_run(gateway, tmp_path):
    team, folder = Team(gateway), write(tmp_path / "notes", files_of(more={"lib/tidy.py": "WIDTH = 80\n"}))
    usual = {"invalidation_mode": py_compile.PycInvalidationMode.TIMESTAMP}
    py_compile.compile(folder / "lib/tidy.py", **usual)
    scanned = gateway.cli("skill", "scan", folder)
    assert (scanned["verdict"], scanned["findings"][0]["rule"]) == ("clean", "bytecode_left_out")
    gateway.cli("skill", "add", team.name, folder, "--yes")
    where, source = (f"{team.name}/notes", "--dir", tmp_path / "out"), tmp_path / "out/notes/lib/tidy.py"
    for command in ("export", "export", "verify"):
        gateway.cli("skill", command, *where)
        assert not list((tmp_path / "out").rglob("*.pyc"))
        py_compile.compile(source, **usual)
    for path in (source, folder / "lib/tidy.py"):
        py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    assert json.loads(gateway.run("skill", "verify", *where, "--json").stdout)["status"] == "edited"
    assert gateway.run("skill", "scan", folder).returncode == 3
