import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.gateway import TALLYGATE, Gateway
from tests.support.provider import provider

AGENT = """
import json, os, socket, sys, urllib.request
key = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/models", None, key)
open("made", "w").close()
print(json.dumps({
    "models": urllib.request.urlopen(request).status,
    "provider": socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))),
    "beside": os.path.exists("../tallygate.yaml"),
    "variables": [name for name in ("KEPT", "PASSED") if name in os.environ],
}))
sys.exit(5)
"""


def test_run_needs_no_config_and_passes_on_output_and_status(tmp_path):
    gateway = Gateway(tmp_path)
    done = gateway.run("sandbox", "run", "--", "sh", "-c", "cat; echo bad >&2; exit 3", input="in")
    assert (done.returncode, done.stdout, done.stderr) == (3, "in", "bad\n")
    assert not gateway.home.exists()
    assert "there is no program 'absent'" in gateway.run("sandbox", "run", "absent").stderr


@pytest.mark.long
def test_run_takes_a_profile_and_inputs_and_saves_checked_files(tmp_path):
    config = {"sandbox": {"profiles": {"brief": {"timeout": 1}}}, "public_url": "${NOT_SET}"}
    gateway = Gateway(tmp_path, config)
    (tmp_path / "in.txt").write_text("text")
    options = ("--json", "--profile", "brief", "--input", "in.txt", "--output", "out")
    done = gateway.run("sandbox", "run", *options, "--", "sh", "-c", "cp $INPUTS/* .; touch a.sh; sleep 60")
    result = json.loads(done.stdout)
    assert (done.returncode, result["limit"]) == (137, "time")
    assert result["withheld"] == [{"path": "a.sh", "reason": "type"}]
    assert {path.name: path.read_text() for path in tmp_path.glob("out/*")} == {"in.txt": "text"}
    assert "already there" in gateway.run("sandbox", "run", "--output", "out", "touch", "in.txt").stderr


@pytest.mark.long
def test_exec_gives_an_agent_its_folder_and_only_the_gateway(tmp_path):
    (work := tmp_path / "work").mkdir()
    with provider() as models, Gateway(tmp_path, models.config() | {"tenants": {"acme": {}}}) as gateway:
        gateway.start()
        command = [TALLYGATE, "exec", "--sandbox", "--env", "PASSED", "--"]
        options = {
            "cwd": work,
            "env": gateway.env | {"KEPT": "1", "PASSED": "1"},
            "stdin": subprocess.DEVNULL,
        }
        options |= {"stdout": subprocess.PIPE, "start_new_session": True}
        port = models.url.rpartition(":")[2]
        done = subprocess.run([*command, sys.executable, "-c", AGENT, port], check=False, **options)
        assert json.loads(done.stdout) == {
            "models": 200,
            "provider": 111,
            "beside": False,
            "variables": ["PASSED"],
        }
        assert (done.returncode, [*work.iterdir()]) == (5, [work / "made"])

        for number, send in ((signal.SIGTERM, os.kill), (signal.SIGINT, os.killpg)):
            waiting = "trap 'exit 9' TERM INT; echo; sleep 60 & wait"
            with subprocess.Popen([*command, "sh", "-c", waiting], **options) as process:
                process.stdout.readline()
                send(process.pid, number)
            assert process.returncode == 9

        at_home = gateway.run("exec", "--sandbox", "--", "ls")
        assert (at_home.stdout, "holds your whole home" in at_home.stderr) == ("", True)
