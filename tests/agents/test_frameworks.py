"""The examples, with the real frameworks and a scripted model."""

import re
import subprocess

import pytest
from ruamel.yaml import YAML

from tallygate.client import Tallygate
from tests.agents.programs import EXAMPLES, QUIET_FRAMEWORKS, frameworks_python
from tests.approvals.asking import Approver
from tests.support import needs
from tests.support.gateway import Gateway
from tests.support.offline import offline
from tests.support.provider import PRICE, Call, Turn, provider
from tests.support.waiting import eventually

REQUEST = "Refund 25 on order A7."


def respond(seen):
    if said := re.search(rb"Refunded [^\"]*", seen.raw):
        return Turn(said[0].decode())
    return Turn("", [Call("refund", {"order": "A7", "amount": 25})])


def check(gateway, settings, example, with_token):
    tenant = gateway.tenant(**settings)
    key = gateway.key(tenant, "gateway", "mcp", "runs", users=["ann"])
    key = Tallygate(gateway.url, key).start_run(REQUEST) if with_token else key
    reviewer = Approver(gateway, gateway.new_key(tenant, "approve", users=["bob"]))
    env = {
        "TALLYGATE_URL": gateway.url,
        "OPENAI_BASE_URL": f"{gateway.url}/v1",
        "PYTHONPATH": str(needs.ROOT / "src"),
    }
    env |= {"TALLYGATE_KEY": key, "OPENAI_API_KEY": key, **QUIET_FRAMEWORKS}
    command = [frameworks_python(), example, REQUEST]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as agent:
        eventually(lambda: reviewer.waiting() or agent.poll() is not None, 60)
        reviewer.approve(*reviewer.waiting())
        assert "Refunded 25.00 on order A7 (none given)." in agent.communicate()[0], example
    assert len(gateway.events(tenant, "approval.request")) == 1
    calls = gateway.events(tenant, "tool.call")
    assert [call["outcome"] for call in calls] == ["handed_over", "ok"]
    assert calls[0]["run"] == calls[1]["run"]


@pytest.fixture
def _installed():
    frameworks_python()


@pytest.mark.usefixtures("_installed")
@offline
def test_each_example_asks_once_and_refunds_once(tmp_path):
    settings = YAML(typ="safe").load(EXAMPLES / "tallygate.yaml")["tenants"]["shop"]
    with provider() as models:
        models.respond = respond
        config = models.config() | {"models": {"fast": {"provider": "openai", "price": PRICE}}}
        with Gateway(tmp_path, config) as gateway:
            gateway.start()
            for example in ("openai_agents", "langgraph", "pydantic_ai"):
                for with_token in (True, False):
                    check(gateway, settings, EXAMPLES / f"with_{example}.py", with_token)
