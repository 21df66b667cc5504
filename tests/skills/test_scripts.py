import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest
from aiohttp import web

from tests.skills.support import Team, files_of, write
from tests.support import needs
from tests.support.gateway import Gateway, bearer
from tests.support.loopback import handling
from tests.support.mcp_team import refused, said
from tests.support.waiting import eventually
from tests.switches.support import Board

pytestmark = pytest.mark.long

TOKEN = "a-made-up-value"
PROBE = """
import json, os, sys, urllib.request

def attempt(action):
    try:
        return action()
    except OSError:
        return None

file, url = sys.argv[1:]
print(json.dumps({
    "file": attempt(lambda: open(file).read()),
    "page": attempt(lambda: urllib.request.urlopen(url, timeout=10).read().decode()),
    "token": os.environ.get("NOTES_TOKEN"),
    "shared": os.environ.get("SHARED"),
    "own": attempt(lambda: open(__file__, "a").write("")),
}))
"""
COUNT = 'wc -w < "$INPUTS/$1" > count.txt; cat; head -1 "$SKILL_DIR/SKILL.md" >&2; exit 3\n'


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    needs.program("bwrap")
    shared = write(tmp_path_factory.mktemp("shared"), {"a.txt": b"shared"})
    shared.chmod(0o755)

    async def page(_):
        return web.Response(text="page")

    profile = {"allow_networks": ["127.0.0.1/32"], "env": {"SHARED": "yes"}}
    config = {"sandbox": {"profiles": {"default": profile}}}
    with (
        handling(page) as url,
        Gateway(tmp_path_factory.mktemp("gateway"), config, env={"NOTES_TOKEN": TOKEN}) as gateway,
    ):
        network = {"network": [url.removeprefix("http://")]}
        everything = network | {"filesystem": {"read": [str(shared)]}, "secrets": ["NOTES_TOKEN"]}
        arguments = {"skill": "notes", "script": "probe.py", "args": [str(shared / "a.txt"), url]}
        yield SimpleNamespace(
            gateway=gateway.start(), network=network, everything=everything, probe=arguments
        )


def probing(permissions=None):
    return files_of(permissions=permissions, more={"probe.py": PROBE})


def reached(team, world, tool):
    done = said(team.wire("/mcp/skills").call(tool, **world.probe))
    assert done["status"] == 0, done
    return {name: value for name, value in json.loads(done["stdout"]).items() if value is not None}


def test_a_script_gets_its_inputs_and_gives_its_files(world):
    team = Team(world.gateway)
    team.publish(files_of(more={"scripts/count.sh": COUNT}))
    hub, call = team.wire("/mcp/skills"), {"skill": "notes", "script": "./scripts/count.sh"}
    done = said(hub.call("run", **call, args=["a b.txt"], stdin="in", files={"a b.txt": "one two"}))
    assert (done["status"], done["stdout"], done["stderr"]) == (3, "in", "---\n")
    assert [(file["path"], file["text"]) for file in done["files"]] == [("count.txt", "2\n")]
    assert [event["resource"] for event in team.events("sandbox.run")] == ["skills/notes"]

    assert refused(hub.call("run", skill="notes", script="SKILL.md")) == ("denied", "unknown_skill_file")
    assert refused(hub.call("run", **call, files={"./skill/scripts/x": ""})) == (
        "denied",
        "invalid_arguments",
    )


def test_with_no_manifest_it_reaches_nothing(world):
    team = Team(world.gateway)
    team.publish(probing())
    assert reached(team, world, "run") == {}


def test_the_operator_s_skill_reaches_what_was_approved(world, tmp_path):
    team = Team(world.gateway, skills={"approval": "never"})
    team.add(tmp_path, probing(world.everything), "--yes")
    found = reached(team, world, "run_with_effects")
    assert found == {"file": "shared", "page": "page", "token": "***", "shared": "yes"}
    assert [event["outcome"] for event in team.events("sandbox.connect")] == ["ok"]


def test_a_tenant_s_skill_gets_no_private_address_even_if_the_operator_approves(world):
    team = Team(world.gateway, skills={"approval": "never"})
    team.upload(probing(world.network)).raise_for_status()
    world.gateway.cli("skill", "approve", f"{team.name}/notes", "--yes")
    assert reached(team, world, "run_with_effects") == {}


def test_a_tenant_s_approval_grants_nothing_of_the_host(world, tmp_path):
    team = Team(world.gateway, skills={"approval": "never"})
    team.decide("approve", team.add(tmp_path, probing(world.everything))).raise_for_status()
    result = team.wire("/mcp/skills").call("run_with_effects", **world.probe)
    assert refused(result) == ("denied", "operator_only")


def test_a_script_with_effects_asks_once_the_run_has_read_a_skill(world):
    team = Team(world.gateway)
    team.publish(probing(world.network))
    team.publish(files_of("other", more={"hello.sh": "echo hello"}))
    starter = bearer(world.gateway.key(team.name, "runs", "mcp"))
    token = world.gateway.http.post("/runs", json={"input": "Tidy up"}, headers=starter).json()["token"]
    hub = team.wire("/mcp/skills", key=token)
    assert said(hub.call("read", skill="notes"))["run_with"] == "run_with_effects"
    assert refused(hub.call("run", **world.probe)) == ("denied", "wrong_tool")
    assert refused(hub.call("run_with_effects", **world.probe))[0].startswith("needs_")
    assert team.events("sandbox.run") == []


def test_a_canary_whose_scripts_fail_is_rolled_back(world):
    team = Team(world.gateway)
    team.publish(files_of(more={"go.sh": "true"}))
    review = team.upload(files_of(more={"go.sh": "false"})).json()
    team.decide("canary", review, percent=100, min_uses=1).raise_for_status()
    hub = team.wire("/mcp/skills")
    assert said(hub.call("run", skill="notes", script="go.sh"))["status"] == 1
    team.catch_up()
    assert said(hub.call("run", skill="notes", script="go.sh"))["status"] == 0


def test_the_command_runs_a_script_with_no_server(tmp_path):
    needs.program("bwrap")
    with Gateway(tmp_path, {"tenants": {"acme": {}}}) as gateway:
        gateway.cli(
            "skill", "add", "acme", write(tmp_path / "s", files_of(more={"count.sh": COUNT})), "--yes"
        )
        (tmp_path / "a.txt").write_text("one")
        done = gateway.run("skill", "run", "acme/notes", "count.sh", "--input", "a.txt", "--", "a.txt")
    assert done.returncode == 3
    assert "---\ntallygate: it wrote count.txt" in done.stderr


def test_a_switch_kills_a_script_that_is_running(world):
    team = Team(world.gateway)
    team.publish(files_of(more={"wait.sh": "sleep 25\n"}))
    server = psutil.Process(world.gateway.process.pid)

    def sleeping():
        with suppress(psutil.Error):
            return [child for child in server.children(recursive=True) if child.name() == "sleep"]

    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(team.wire("/mcp/skills").call, "run", skill="notes", script="wait.sh")
        [script] = eventually(sleeping)
        Board(world.gateway, team.name).stop("skill", "notes")
        assert refused(call.result(15)) == ("outcome_unknown", "skill_stopped")
    eventually(lambda: not script.is_running())
