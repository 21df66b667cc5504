"""`tallygate connect`."""

import json
import stat
import tomllib

import json5
import pytest

from tallygate.clients import json_edit
from tests.support.commands import Commands

URL = "https://gate.example"


@pytest.fixture
def gateway(tmp_path):
    return Commands(tmp_path, env={"TALLYGATE_URL": URL, "TALLYGATE_KEY": "ak_" + "0" * 48})


def test_printing_writes_nothing_and_shows_no_key(gateway):
    done = gateway.run("connect", "claude-code", "--server", "files")
    assert json.loads(done.stdout)["mcpServers"]["tallygate-files"] == {
        "type": "http",
        "url": f"{URL}/mcp/files",
        "headers": {"Authorization": "Bearer ${TALLYGATE_KEY}"},
    }
    assert list(gateway.folder.iterdir()) == []


def test_writing_shows_a_masked_diff_and_keeps_a_backup(gateway):
    file = gateway.folder / "desktop.json"
    file.write_text(
        before := '{"mcpServers": {"a": {"args": ["--key", "HUSH"], "env": {"A_TOKEN": "HUSH"}}}}'
    )
    command = ("connect", "claude-desktop", "--write", "--file", file)
    assert gateway.run(*command).returncode == 1
    assert file.read_text() == before
    done = gateway.run(*command, "--yes")
    assert '"bridge"' in done.stdout
    assert "HUSH" not in done.stdout
    assert gateway.env["TALLYGATE_KEY"] not in done.stdout
    servers = json.loads(file.read_text())["mcpServers"]
    assert (set(servers), stat.S_IMODE(file.stat().st_mode)) == ({"a", "tallygate"}, 0o600)
    assert servers["tallygate"]["env"] == {"TALLYGATE_KEY": gateway.env["TALLYGATE_KEY"]}
    assert (gateway.folder / "desktop.json.bak").read_text() == before
    assert gateway.cli(*command, "--yes")["files"] == []


def test_codex_gets_tools_and_models_and_keeps_its_comments(gateway):
    file = gateway.folder / ".codex/config.toml"
    file.parent.mkdir()
    file.write_text('# mine\n[mcp_servers.docs]\ncommand = "docs"  # local\n')
    gateway.cli("connect", "codex", "--models", "--write", "--yes")
    written = tomllib.loads(file.read_text())
    assert written["model_providers"][written["model_provider"]]["base_url"] == f"{URL}/v1"
    assert written["mcp_servers"] == {
        "docs": {"command": "docs"},
        "tallygate": {"url": f"{URL}/mcp", "bearer_token_env_var": "TALLYGATE_KEY"},
    }
    assert 'command = "docs"  # local' in file.read_text()


def test_a_broken_file_is_left_alone(gateway):
    file = gateway.folder / "mcp.json"
    file.write_text('{"mcpServers": ')
    done = gateway.run("connect", "cursor", "--write", "--yes", "--file", file)
    assert (done.returncode, file.read_text()) == (1, '{"mcpServers": ')
    assert "not valid JSON" in done.stderr


@pytest.mark.parametrize(
    "before",
    [
        "{}",
        '// {"servers": 1}\n{\n\t"url": "http://a/*b",\n}',
        '{"servers": { /* none } */ }}',
        '{"x": [{"servers": {}}], "servers": {"a": {"t": 1}, // note\n}}',
        '{"servers": {"t": {"old": [1, {}]} /* note */, "b": 2}}',
    ],
)
def test_one_member_changes_and_comments_stay(before):
    after, wanted = json_edit.put(before, ("servers", "t"), {"url": URL}), json5.loads(before)
    wanted.setdefault("servers", {})["t"] = {"url": URL}
    assert json5.loads(after) == wanted
    assert all(mark in after for mark in ("// {", "/* none }", "// note", "/* note") if mark in before)
