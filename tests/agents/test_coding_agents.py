"""The real Claude Code and Codex, on their default settings, under `tallygate exec`."""

from contextlib import contextmanager

import pytest

from tests.agents.programs import AGENTS, gateway_for_agents, hub_call
from tests.support import needs
from tests.support.offline import offline
from tests.support.provider import Turn, provider

NOTE = "The launch is on the ninth."


@contextmanager
def workplace(folder, agent):
    """A gateway with the reference file server, and a model that reads a note and says what it holds."""
    (folder / "notes").mkdir()
    (note := folder / "notes" / "plan.txt").write_text(NOTE)
    # Its slow start delays the hub's first list, which the agent must wait for.
    slowly = ["-c", 'sleep 2; exec "$0" "$1"', needs.node_program("mcp-server-filesystem"), str(note.parent)]
    files = {"command": "sh", "args": slowly}
    with provider() as models:

        def respond(seen):
            if len(models.requests) == 1:
                return Turn("", [hub_call(agent, "files__read_text_file", {"path": str(note)})])
            return Turn(f"It says: {NOTE}" if NOTE.encode() in seen.raw else "The tool gave nothing.")

        models.respond = respond
        with gateway_for_agents(folder, models, {"acme": {"servers": {"files": files}}}) as gateway:
            gateway.start().cli("server", "approve", "acme/files", "--yes", "--pack", "filesystem")
            yield gateway


@pytest.mark.parametrize("name", AGENTS)
@offline
def test_it_finishes_a_turn_with_a_hub_tool_call(tmp_path, name):
    needs.node_program(name)
    with workplace(tmp_path, name) as gateway:
        done = gateway.run("exec", "--", name, *AGENTS[name], "What does the plan say?")
        assert done.returncode == 0, done.stdout + done.stderr
        assert f"It says: {NOTE}" in done.stdout
        assert "cannot hide" not in done.stderr
        (run,) = gateway.cli("run", "list")["items"]
        report = gateway.cli("run", "show", run["id"])
        assert [call["status"] for call in report["model_calls"]] == ["ok", "ok"]
        assert [(call["resource"], call["outcome"]) for call in report["tool_calls"]] == [
            # Codex calls the hub from a script, which is a local call of its own.
            *([("local/exec", "handed_over")] if name == "codex" else []),
            ("files/read_text_file", "ok"),
        ]
