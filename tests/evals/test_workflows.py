import os
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support import needs
from tests.support.gateway import TALLYGATE

WORKFLOWS = sorted((Path(__file__).parents[2] / ".github" / "workflows").glob("*.yml"))
CASE = """
cases:
  - id: reads-the-clock
    initial_state: {servers: {clock: {read: {contract: {effect: read}}}}}
    inputs: [{call: clock/read}]
"""


def test_actionlint_accepts_the_workflows():
    done = subprocess.run([needs.program("actionlint"), *WORKFLOWS], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_pull_request_meets_no_secret():
    found = {path.name: path.read_text() for path in WORKFLOWS if "pull_request" in YAML().load(path)["on"]}
    assert "redteam.yml" in found
    assert "nightly.yml" not in found
    assert not any("secrets." in text or "continue-on-error" in text for text in found.values())


@pytest.mark.long
@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_their_command_runs(path, tmp_path):
    [command] = [step["run"] for step in YAML().load(path)["jobs"]["cases"]["steps"] if "run" in step]
    (tmp_path / "our cases").mkdir()
    (tmp_path / "our cases" / "clock.yaml").write_text(CASE)
    env = {
        "PATH": f"{Path(TALLYGATE).parent}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "CASES": "our cases",
        "BUDGET": "5",
    }
    done = subprocess.run(["bash", "-ec", command], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {file.suffix for file in (tmp_path / "reports").iterdir()} == {".json", ".xml", ".html"}
