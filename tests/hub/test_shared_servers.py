"""What the operator's file gives each tenant's copy of a server."""

import json
from pathlib import Path

import pytest

from tallygate import config
from tallygate.config.servers import Server
from tallygate.registry.private_folders import with_own_folders
from tests.support.gateway import Gateway
from tests.support.mcp_stdio import stdio_server
from tests.support.mcp_team import Wire, said

URL = "https://wiki.example/mcp"
CLIENT = {"type": "client_credentials", "token_url": URL, "client_id": "a", "client_secret": "fake-secret"}


@pytest.fixture
def load(tmp_path):
    def load(**settings):
        shared = {"s": {"tenants": ["acme", "beta"], **settings}}
        path = tmp_path / "tallygate.yaml"
        path.write_text(json.dumps({"tenants": {"acme": {}, "beta": {}}, "shared_servers": shared}))
        return config.load(path).shared_servers["s"]

    return load


def test_each_tenant_has_its_own_folders_and_settings_and_variables_stay_secret(tmp_path):
    server = stdio_server(TEAM="{tenant}", DB="${DB}", AWS="${AWS}")
    server["env"]["PYTHONPATH"] = server.pop("cwd")
    server |= {"tenants": ["acme", "beta"], "tools": {"about": {"effect": "read"}}}
    server |= {"per_tenant": {"beta": {"env": {"DB": "beta"}}}}
    settings = {"tenants": {"acme": {}, "beta": {}}, "shared_servers": {"app": server}}
    with Gateway(tmp_path, settings, env={"DB": "correct-horse-battery", "AWS": "us-east-1"}) as gateway:
        gateway.start()
        facts = []
        for tenant in server["tenants"]:
            gateway.cli("server", "approve", tenant, "--yes")
            facts.append(
                said(Wire(gateway.http, "/mcp/app", gateway.key(tenant), "session", {}).call("about"))
            )
    assert [[one["env"][name] for name in ("TEAM", "DB", "AWS")] for one in facts] == [
        ["acme", "[redacted]", "us-east-1"],
        ["beta", "beta", "us-east-1"],
    ]
    folders = {folder for one in facts for folder in (one["cwd"], one["env"]["HOME"], one["env"]["TMPDIR"])}
    assert [Path(folder).stat().st_mode & 0o777 for folder in folders] == [0o700] * 6


def test_a_script_beside_the_config_file_is_still_found(tmp_path):
    (tmp_path / "server.py").touch()
    spec = with_own_folders(Server(command="bin/python", args=["server.py", "."]), tmp_path / "own", tmp_path)
    assert (spec.command, spec.args) == (f"{tmp_path}/bin/python", [f"{tmp_path}/server.py", "."])


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"url": URL, "headers": {"Authorization": "Bearer fake-token"}}, "credential"),
        ({"url": URL, "auth": CLIENT}, "credential"),
        ({"command": "x", "env": {"API_TOKEN": "fake-token"}}, "credential"),
        ({"command": "x", "args": ["./docs"]}, "storage"),
        ({"command": "x", "args": ["--root=/srv/docs"]}, "storage"),
        ({"command": "x", "env": {"MEMORY_FILE_PATH": "/srv/memory.json"}}, "storage"),
        ({"command": "x", "cwd": "/srv"}, "storage"),
    ],
)
def test_what_two_tenants_would_have_in_common_must_be_declared(load, settings, kind):
    with pytest.raises(config.ConfigError, match=rf"same {kind}.*in_common: \[{kind}\]"):
        load(**settings)
    server = load(**settings, in_common=[kind])
    assert server.of("acme") == server.of("beta")


def test_settings_that_differ_need_no_declaration(load):
    files = load(command="node", args=["/opt/files/index.js", "/srv/{tenant}"])
    assert files.of("beta").args[1] == "/srv/beta"
    own = {"beta": {"headers": {"authorization": "Bearer fake-beta"}}}
    wiki = load(url=URL, headers={"Authorization": "Bearer fake-acme"}, per_tenant=own)
    assert wiki.of("beta").headers == own["beta"]["headers"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": URL, "per_tenant": {"acne": {}}}, "did you mean 'acme'"),
        ({"url": URL, "per_tenant": {"acme": {"args": ["x"]}}}, "per_tenant.acme.args: this does not apply"),
        ({"command": "npx -y foo"}, "put the rest in 'args'"),
    ],
)
def test_mistakes_are_named(load, settings, message):
    with pytest.raises(config.ConfigError, match=message):
        load(**settings)
