"""How often a person is asked in one small coding task: read a file, fix it, add a test, and run that."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.agents.programs import AGENTS, codex_call, gateway_for_agents
from tests.approvals.asking import Approver
from tests.support import needs
from tests.support.admin import Api
from tests.support.gateway import Gateway
from tests.support.mcp_team import Wire
from tests.support.offline import offline
from tests.support.provider import Call, Turn, provider
from tests.support.waiting import eventually

BROKEN, FIXED = "echo $((2 - 2))\n", "echo $((2 + 2))\n"
CHECK = "sh add.sh > result.txt\n"
MAY_EDIT = {"claude": ["--allowedTools=Read,Edit,Write,Bash"], "codex": ["--sandbox=workspace-write"]}


def claude_steps(folder):
    source = str(folder / "add.sh")
    return [
        Call("Read", {"file_path": source}),
        Call("Edit", {"file_path": source, "old_string": "-", "new_string": "+"}),
        Call("Write", {"file_path": str(folder / "check.sh"), "content": CHECK}),
        Call("Bash", {"command": "sh check.sh"}),
    ]


def codex_steps(_):
    commands = ["cat add.sh", "sed -i s/-/+/ add.sh", f"echo '{CHECK}' > check.sh", "sh check.sh"]
    return [codex_call("exec_command", {"cmd": command}) for command in commands]


def approving(gateway, tenant, *command):
    """Runs a command while a reviewer approves all that it asks."""
    reviewer = Approver(gateway, gateway.new_key(tenant, "approve"))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(gateway.run, *command)
        while eventually(lambda: running.done() or reviewer.waiting(), 60) is not True:
            reviewer.approve(reviewer.waiting()[0])
    return running.result()


@pytest.mark.parametrize(
    ("name", "steps", "when_enforced"), [("claude", claude_steps, 3), ("codex", codex_steps, 4)]
)
@offline
def test_a_coding_agent_asks_nobody_by_default(tmp_path, name, steps, when_enforced):
    needs.node_program(name)
    with provider() as models:
        tenants = {"usual": {}, "strict": {"builtin_tools": {"enforce": ["claude-code", "codex"]}}}
        with gateway_for_agents(tmp_path, models, tenants) as gateway:
            gateway.start()
            for tenant, asked in (("usual", 0), ("strict", when_enforced)):
                (tmp_path / "add.sh").write_text(BROKEN)
                left = steps(tmp_path)
                models.respond = lambda _, left=left: Turn("", [left.pop(0)]) if left else Turn("Done.")
                options = [*AGENTS[name], *MAY_EDIT[name], "Fix the sum in add.sh, and test it."]
                done = approving(gateway, tenant, "exec", "--tenant", tenant, "--", name, *options)
                assert "Done." in done.stdout, done.stdout + done.stderr
                assert len(gateway.events(tenant, "approval.request")) == asked
                assert [call["outcome"] for call in gateway.events(tenant, "tool.call")] == [
                    "handed_over"
                ] * 4
                # Codex's own sandbox cannot start inside the test's namespace, so its commands fail there.
                if name == "claude":
                    assert (tmp_path / "result.txt").read_text() == "4\n"
                    for made in ("result.txt", "check.sh"):
                        (tmp_path / made).unlink()


@offline
def test_a_client_of_only_the_hub_is_asked_about_writes_that_nothing_vouches_for(tmp_path):
    (folder := tmp_path / "work").mkdir()
    source, check = str(folder / "add.sh"), str(folder / "check.sh")
    files = {"command": needs.node_program("mcp-server-filesystem"), "args": [str(folder)]}
    config = {"tenants": {name: {"servers": {"files": files}} for name in ("usual", "scratch")}}

    def asked(key):
        (folder / "add.sh").write_text(BROKEN)
        wire = Wire(gateway.http, "/mcp/files", key, "stateless", {})
        assert not wire.call("read_text_file", path=source).get("isError")
        writes = [
            wire.call("edit_file", path=source, edits=[{"oldText": BROKEN, "newText": FIXED}]),
            wire.call("write_file", path=check, content=CHECK),
        ]
        return [result["_meta"]["tallygate/outcome"]["status"] for result in writes if result.get("isError")]

    with Gateway(tmp_path, config, env={"PATH": needs.NODE_PATH}) as gateway:
        gateway.start().cli("server", "approve", "usual/files", "--yes", "--pack", "filesystem")
        gateway.cli("server", "approve", "scratch/files", "--yes", "--pack", "filesystem", "--scratch")
        key = gateway.key("usual", "mcp", "runs", users=["ann"])
        token = Api(gateway, key).ok("POST", "/runs", {"input": f"Fix the sum in {source}"})["token"]
        assert asked(key) == ["needs_confirmation"] * 2
        assert asked(token) == ["needs_confirmation"]
        assert asked(gateway.key("scratch")) == []
