"""The real Claude Code and Codex, on their default settings, under `tallygate exec`."""

import json
import os
from contextlib import contextmanager

import pytest

from tests.support import needs
from tests.support.gateway import Gateway
from tests.support.offline import offline
from tests.support.provider import PRICE, Call, Turn, provider

NOTE = "The launch is on the ninth."
QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1"}


@contextmanager
def workplace(folder, propose):
    """A gateway with the reference file server, and a model that reads a note and says what it holds."""
    (folder / "notes").mkdir()
    (note := folder / "notes" / "plan.txt").write_text(NOTE)
    files = {"command": needs.node_program("mcp-server-filesystem"), "args": [str(note.parent)]}
    with provider() as models:

        def respond(seen):
            if len(models.requests) == 1:
                return Turn("", [propose(str(note))])
            return Turn(f"It says: {NOTE}" if NOTE.encode() in seen.raw else "The tool gave nothing.")

        models.respond = respond
        routes = {"claude-*": "anthropic", "*": "openai"}
        config = models.config() | {
            "models": {name: {"provider": api, "price": PRICE} for name, api in routes.items()},
            "tenants": {"acme": {"servers": {"files": files}}},
        }
        path = f"{needs.NODE_BIN}{os.pathsep}{os.environ['PATH']}"
        with Gateway(folder, config, env={"PATH": path, **QUIET}) as gateway:
            gateway.start().cli("server", "approve", "acme/files", "--yes", "--pack", "filesystem")
            yield gateway


def claude_call(path):
    return Call("mcp__tallygate__files__read_text_file", {"path": path})


def codex_call(path):
    script = f"text(await tools.mcp__tallygate__files__read_text_file({json.dumps({'path': path})}))"
    return Call("exec", script, extra={"type": "custom_tool_call"})


AGENTS = {
    "claude": (["-p"], claude_call),
    "codex": (["exec", "--skip-git-repo-check", "-c", "analytics.enabled=false"], codex_call),
}


@pytest.mark.parametrize("name", AGENTS)
@offline
def test_it_finishes_a_turn_with_a_hub_tool_call(tmp_path, name):
    needs.node_program(name)
    options, propose = AGENTS[name]
    with workplace(tmp_path, propose) as gateway:
        done = gateway.run("exec", "--", name, *options, "What does the plan say?")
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
