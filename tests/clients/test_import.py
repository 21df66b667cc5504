"""`tallygate import`. Every secret in the samples starts with HUSH."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from tallygate import config
from tallygate.clients import plan as planning
from tallygate.clients.files import Edit
from tallygate.core.errors import Refusal
from tests.support.commands import Commands

SAMPLES = Path(__file__).with_name("samples")


class Named(defaultdict):
    """An environment in which each variable's value is its name."""

    def get(self, name):
        return f"<{name}>"


@pytest.fixture
def load(tmp_path):
    def load(source, name="mcp.json"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(source, Path):
            shutil.copy(source, path)
        else:
            path.write_bytes(source if isinstance(source, bytes) else json.dumps(source).encode())
        edit = Edit.of(tmp_path / "tallygate.yaml")
        plan = planning.make(path, edit, "acme")
        edit.write()
        assert "HUSH" not in edit.text + repr(plan)
        return plan, config.load(edit.path, Named()).tenants["acme"].servers

    return load


def test_claude_desktop(load):
    plan, servers = load(SAMPLES / "claude_desktop_config.json")
    assert servers["github"].env == {
        "GITHUB_PERSONAL_ACCESS_TOKEN": "<GITHUB_PERSONAL_ACCESS_TOKEN>",
        "LOG_LEVEL": "debug",
        "MAX_TOKENS": "4000",
    }
    assert servers["Sales-Donnees"].args[2:] == [
        "postgresql://app:<SALES_DONNEES_PASSWORD>@db.example/sales",
        "--api-key",
        "<SALES_DONNEES_API_KEY>",
    ]
    assert servers["remote"].args[-1] == "Authorization:${AUTH_HEADER}"
    assert servers["remote"].env == {"AUTH_HEADER": "Bearer <REMOTE_AUTH_HEADER>"}
    assert [remark.server for remark in plan.skipped] == ["old", "off"]


@pytest.mark.parametrize("saved", [bytes, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")])
def test_vs_code(load, tmp_path, saved):
    plan, servers = load(saved((SAMPLES / "vscode_settings.json").read_bytes()), ".vscode/settings.json")
    assert servers["search"].url == "https://search.example/eu/mcp?token=<SEARCH_TOKEN>&v=2"
    assert servers["search"].headers == {"Authorization": "Bearer <SEARCH_KEY>", "X-Team": "<TEAM>"}
    assert servers["files"].args[1] == f"{tmp_path}/docs"
    assert {variable.name for variable in plan.export} == {"SEARCH_TOKEN", "SEARCH_KEY", "TEAM"}
    assert "envFile" in plan.notes[0].message
    assert "only the editor knows" in plan.skipped[0].message


def test_codex(load):
    plan, servers = load(SAMPLES / "codex_config.toml", "config.toml")
    docs = servers["docs"]
    assert (docs.args[1], docs.timeout) == ("exec docs --root ${DOCS_ROOT}", 90)
    assert docs.env == {"API_KEY": "<DOCS_API_KEY>", "DOCS_ROOT": "<DOCS_ROOT>"}
    assert servers["design"].headers == {
        "X-Region": "eu",
        "X-Org": "<DESIGN_ORG>",
        "Authorization": "Bearer <DESIGN_TOKEN>",
    }
    assert "enabled_tools" in plan.notes[0].message


def test_claude_code_projects(load):
    common = {"type": "http", "url": "https://${HOST:-a.example}/mcp", "headers": {"X-Key": "${K:-HUSH}"}}
    projects = {
        "/code/a": {
            "mcpServers": {"db": {"command": "./db", "env": {"DB_PASSWORD": "HUSH-a"}}, "web": common}
        },
        "/code/b": {"mcpServers": {"db": {"command": "./db", "env": {"DB_PASSWORD": "HUSH-b"}}}},
        "/code/c": {"mcpServers": {"x": {"command": "x"}}, "disabledMcpServers": ["x"]},
    }
    plan, servers = load({"mcpServers": {"web": common}, "projects": projects}, ".claude.json")
    assert {name: server.cwd for name, server in servers.items()} == {
        "web": None,
        "db": "/code/a",
        "db-2": "/code/b",
    }
    assert servers["db"].env != servers["db-2"].env
    assert plan.servers["web"]["url"] == common["url"]


@pytest.mark.parametrize(
    "settings",
    [
        {"command": "npx -y tool --token=HUSH"},
        {"command": "sh", "args": ["-c", "TOKEN=HUSH tool --password HUSH2"]},
        {"command": "bash", "args": ["-c", "API_KEY=HUSH99 ${HOME}/bin/tool"]},
        {"command": "bash", "args": ["-c", "cd /srv && API_KEY='HUSH' tool"]},
        {"command": "x", "args": ["-p", "Tr0ub4dor-HUSH"]},
        {"command": "docker", "args": ["-e", "SLACK_BOT_TOKEN=HUSH", "-H", "X-Api-Key: HUSH"]},
        {"command": "x", "args": ["--config", '{"apiKey": "HUSH"}', "ghp_HUSH567890123456"]},
        {"command": "x", "env": {"DATABASE_URL": "mysql://u:HU@SH-HUSH@h/d", "C": "Server=h;Password=HUSH"}},
        {
            "command": "x",
            "env": {"OPENAPI_HEADERS": '{"Authorization": "Bearer HUSH"}', "PGPASSWORD": "HUSH"},
        },
        {"command": "x", "env": {"SLACK_WEBHOOK_URL": "https://a.example/T0/B0/HUSH"}},
        {
            "url": "https://user:HUSH@a.example/s/HUSH1a2b3c4d5e6f7g8h9i0j1k/mcp",
            "headers": {"Cookie": "s=HUSH"},
        },
    ],
)
def test_a_secret_becomes_a_reference_wherever_it_stands(load, settings):
    plan, _ = load({"mcpServers": {"s": settings}})
    assert plan.export


@pytest.mark.parametrize(
    "before",
    [
        "# only a comment",
        "currency: EUR  # ours\n\n# teams\ntenants:\n",
        "tenants: {}  # none yet\n",
        "tenants:\n    acme: ~\n    beta: {}\n",
        "tenants:\n  acme: {monthly_budget: 1.10}\n",
        "tenants:\n  beta: &b\n    hourly_fraction: 0.10\n  acme:\n    <<: *b\n\n# money\ncurrency: EUR\n",
        "tenants:\r\n  acme:\r\n    servers:\r\n      own:   # kept\r\n        command: 'x'\r\n",
        '{"tenants": {"acme": {"servers": {}}}}',
    ],
)
def test_the_existing_file_keeps_its_text(load, tmp_path, before):
    path = tmp_path / "tallygate.yaml"
    path.write_bytes(before.encode())
    _, servers = load({"mcpServers": {"s": {"command": "x", "args": ["no", "1.10", "null", "a: #b", "é\n"]}}})
    assert servers["s"].args == ["no", "1.10", "null", "a: #b", "é\n"]
    after = iter(path.read_bytes().decode())
    assert all(character in after for character in before.replace(" {}  #", "  #").replace(" ~", ""))


def test_servers_that_an_alias_shares_are_not_added_to(load, tmp_path):
    (tmp_path / "tallygate.yaml").write_text(
        "tenants:\n  acme: &a\n    servers:\n      x: {command: x}\n  b: *a\n"
    )
    with pytest.raises(Refusal, match="alias"):
        load({"mcpServers": {"s": {"command": "x"}}})


def test_a_new_secret_never_takes_a_variable_that_is_in_use(load, tmp_path):
    theirs = "tenants:\n  beta:\n    servers:\n      gh: {command: x, env: {A: '${GH_TOKEN}'}}\n"
    (tmp_path / "tallygate.yaml").write_text(theirs)
    env = {"GH_TOKEN": "HUSH-1", "OPENAI_API_KEY": "HUSH-2"}
    _, servers = load({"mcpServers": {"gh": {"command": "x", "env": env}}})
    assert servers["gh"].env == {"GH_TOKEN": "<GH_TOKEN_2>", "OPENAI_API_KEY": "<GH_OPENAI_API_KEY>"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"mcpServers": {"a" "HUSH"}}', "line 2"),
        (b"[]", "JSON object"),
        (b"{}", "no MCP servers"),
        (b"[" * 10_000, "nested"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, content, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        load(content)
    assert "HUSH" not in str(refused.value)


def test_the_command_asks_runs_nothing_and_replaces_nothing(tmp_path):
    source, target = tmp_path / "mcp.json", tmp_path / "tallygate.yaml"
    server = {"command": "touch", "args": [str(tmp_path / "ran")], "env": {"MY_TOKEN": "HUSH"}}
    source.write_text(json.dumps({"mcpServers": {"s": server}}))
    gateway = Commands(tmp_path)
    asked = gateway.run("import", source, "--tenant", "acme")
    assert (asked.returncode, target.exists()) == (1, False)
    assert "MY_TOKEN: ${MY_TOKEN}" in asked.stdout
    assert "HUSH" not in asked.stdout + asked.stderr
    assert gateway.cli("import", source, "--tenant", "acme", "--yes")["export"][0]["name"] == "MY_TOKEN"
    written = target.read_text()
    source.write_text(json.dumps({"mcpServers": {"s": {"command": "other"}}}))
    assert gateway.cli("import", source, "--tenant", "acme", "--yes")["existing"] == ["s"]
    assert target.read_text() == written
    assert not (tmp_path / "ran").exists()


def test_ports_and_packages_stay_and_a_tilde_is_expanded(load):
    kept = ["-p", "8080:80", "-p", "@scope/server", "-p", "mcp-server-s3", "a~/b"]
    entry = {"command": "~/bin/x", "args": [*kept, "~", "--root=~/docs"], "env": {"DATA": "~/data"}}
    plan, servers = load({"mcpServers": {"s": entry}})
    home, server = Path.home(), servers["s"]
    assert not plan.export
    assert (server.command, server.env) == (f"{home}/bin/x", {"DATA": f"{home}/data"})
    assert server.args == [*kept, str(home), f"--root={home}/docs"]
