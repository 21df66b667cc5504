import subprocess
from pathlib import Path

import pytest

from tests.agents.programs import QUIET_FRAMEWORKS, frameworks_python
from tests.support.gateway import Gateway
from tests.support.offline import offline
from tests.support.provider import PRICE, Call, Turn, provider
from tests.support.team import Team
from tests.translation.sdk_types import check

pytestmark = pytest.mark.long


def respond(seen):
    *earlier, last = check(seen.body, seen.headers["anthropic-version"])["messages"]
    if not earlier:
        return Turn("", [Call("add", {"a": 2, "b": 3}), Call("add", {"a": 4, "b": 5})], sealed="signed")
    assert earlier[-1]["content"][0]["signature"] == "signed"
    return Turn(", ".join(result["content"] for result in last["content"]))


@pytest.fixture
def _installed():
    frameworks_python()


@pytest.mark.usefixtures("_installed")
@offline
def test_langgraph_and_the_agents_sdk_finish_a_task_with_tools(tmp_path):
    with provider() as models:
        models.respond = respond
        config = models.config() | {"models": {"claude": {"provider": "anthropic", "price": PRICE}}}
        with Gateway(tmp_path, config) as gateway:
            team = Team(gateway.start())
            env = {"OPENAI_BASE_URL": f"{gateway.url}/v1", "OPENAI_API_KEY": team.key, **QUIET_FRAMEWORKS}
            script = Path(__file__).with_name("frameworks.py")
            done = subprocess.run(
                [frameworks_python(), script], env=env, capture_output=True, text=True, timeout=120
            )
            assert done.stdout.splitlines() == ["sum 5, sum 9 5"] * 4, done.stderr
            assert [row["status"] for row in team.rows()] == ["ok"] * 8
            assert len({event["run"] for event in gateway.events(team.name, "model.call")}) == 4
