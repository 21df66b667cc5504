"""The packs that come with the gateway."""

import pytest

from tallygate.config.loader import checked
from tallygate.config.packs.library import agent_packs, server_packs
from tallygate.config.packs.local import local_contract
from tallygate.config.servers import Server
from tallygate.config.tenants import TenantSettings
from tallygate.core.errors import Refusal
from tallygate.registry import drafts
from tests.registry.upstream import taking
from tests.support import needs
from tests.support.commands import Commands


def drafted(*tools, **settings):
    content = {"items": {f"tool/{tool['name']}": tool for tool in tools}}
    return drafts.with_drafts(content, Server(command="x", **settings))


@pytest.mark.parametrize("name", ["fetch", "filesystem", "git", "github", "memory", "playwright"])
def test_a_pack_names_only_its_tools_arguments_and_every_url(name):
    for tool in server_packs()[name].tools.values():
        arguments, targets = tool.needs | tool.knows, tool.contract.targets
        assert targets.keys() <= arguments
        assert ("url" in arguments) == (targets.get("url") == "url")


def test_the_real_filesystem_server_gets_its_pack_through_review(tmp_path):
    (tmp_path / "docs").mkdir()
    files = {"command": needs.node_program("mcp-server-filesystem"), "args": ["./docs"]}
    env = {"PATH": needs.NODE_PATH}
    with Commands(tmp_path, {"tenants": {"acme": {"servers": {"files": files}}}}, env=env) as commands:
        first = commands.run("server", "approve", "acme/files", "--yes")
        assert "These tools have no contract" in first.stdout
        assert "tallygate server approve acme/files --yes --pack filesystem" in first.stderr
        command = ("server", "approve", "acme/files", "--yes", "--pack", "filesystem")
        state = commands.cli(*command)
        assert state["without_contract"] == []
        assert state["contracts"]["write_file"] == {"effect": "write", "targets": {"path": "path"}}
        assert state["contracts"]["create_directory"]["allow"] == [str(tmp_path / "docs")]
        scratch = commands.cli(*command, "--scratch")
        assert scratch["contracts"]["write_file"]["allow"] == [str(tmp_path / "docs")]


def test_a_pack_covers_only_the_tools_that_fit_it():
    status, log = taking("git_status", "repo_path"), taking("git_log", "repo_path")
    content = drafted(status, log, taking("git_reset", "repo_path", "remote_url"))
    assert content["pack"]["name"] == "git"
    assert [name for name, draft in content["drafts"].items() if "packed" in draft] == [
        "git_status",
        "git_log",
    ]
    assert drafted(status, taking("other"))["pack"] is None
    assert drafted(taking("fetch"))["pack"] is None


def test_an_optional_target_that_this_version_lacks_is_left_out():
    assert drafted(taking("browser_snapshot"))["drafts"]["browser_snapshot"]["contract"] == {"effect": "read"}


def test_a_servers_own_folders_are_not_its_launchers(tmp_path):
    (tmp_path / "repo").mkdir()
    args = ["--directory", str(tmp_path), "run", "/", "x" * 5000, "--repository", "repo"]
    content = drafted(taking("git_reset", "repo_path"), args=args, cwd=str(tmp_path))
    assert content["drafts"]["git_reset"]["contract"]["allow"] == [str(tmp_path / "repo")]


def test_built_in_tools_are_labelled_and_not_enforced_by_default():
    for pack in agent_packs().values():
        for tool in pack.tools:
            contract, enforced = local_contract(TenantSettings(), tool)
            assert (contract.returns, enforced) == ({}, False)
    assert local_contract(TenantSettings(), "unknown") is None


def test_a_tenant_chooses_what_is_enforced():
    settings = TenantSettings(
        builtin_tools={"enforce": ["Write", "codex"], "allow": ["/srv/work"]},
        local_tools={"Read": {"effect": "read", "data_class": "restricted"}},
    )
    found = {tool: local_contract(settings, tool) for tool in ("Read", "Write", "Bash", "exec_command")}
    assert [tool for tool, local in found.items() if not local.enforced] == ["Bash"]
    assert found["Write"].contract.allow == ["/srv/work"]
    assert found["Read"].contract.data_class == "restricted"
    with pytest.raises(Refusal, match="did you mean 'WebFetch'"):
        checked(TenantSettings, {"builtin_tools": {"enforce": ["Webfetch"]}})
