"""`tallygate registry`, and the stages of `tallygate server`, with no gateway running."""

import pytest

from tallygate.identity import tenants
from tallygate.registry import records
from tests.registry.upstream import tool
from tests.support import needs
from tests.support.commands import Commands
from tests.support.gateway import Gateway
from tests.support.mcp_stdio import stdio_server

MAIL = "acme/mcp_server/mail"


def with_server(settings):
    return {"tenants": {"acme": {"servers": {"mail": settings}}}}


def test_a_version_goes_from_review_to_canary_to_everybody_and_back(tmp_path, upstreams):
    script = upstreams.new()
    with Commands(tmp_path, with_server({"url": script.url})) as gateway:
        assert "has not been read yet" in gateway.run("registry", "show", MAIL).stderr
        gateway.cli("server", "approve", "acme/mail", "--yes")
        assert gateway.run("registry", "diff", MAIL).stdout.startswith(
            "No version waits for approval.\nversion 1 in full"
        )
        script.tools = [tool("read"), tool("send", "Sends\u200b.")]
        gateway.cli("server", "review", "acme/mail")
        assert '"description": "Sends<U+200B>."' in gateway.run("registry", "diff", MAIL).stdout
        assert "nobody" in gateway.run("registry", "canary", MAIL, "--yes").stderr
        assert gateway.run("registry", "canary", MAIL, "--percent", "10").returncode == 1
        assert gateway.cli("registry", "canary", MAIL, "--percent", "10", "--yes")["canary"] == 2
        assert "10% of runs" in gateway.run("registry", "show", MAIL).stdout
        assert gateway.cli("registry", "promote", MAIL)["version"] == 2
        assert gateway.cli("registry", "rollback", MAIL)["version"] == 1
        assert gateway.cli("registry", "approve", MAIL, "--version", "2", "--yes")["version"] == 3
        assert gateway.cli("registry", "withdraw", MAIL)["status"] == "withdrawn"
        states = [one["state"] for one in gateway.cli("registry", "history", MAIL)["items"]]
        assert states == ["withdrawn", "rolled_back", "superseded"]
        assert "TENANT/KIND/NAME" in gateway.run("registry", "show", "acme/mail").stderr


@pytest.mark.long
def test_a_process_has_the_permissions_that_were_approved_and_not_those_asked_for_since(tmp_path):
    needs.program("bwrap")

    def ask_for(*network):
        permissions = {"network": list(network), "filesystem": {"read": ["tests"]}}
        gateway.write_config(with_server(stdio_server() | {"manifest": {"permissions": permissions}}))
        return gateway.cli("server", "review", "acme/mail")

    def granted():
        with gateway.installation.database.connect() as connection:
            return records.get(
                connection, gateway.installation.vault, "acme", "mail"
            ).server.target.permissions

    with Commands(tmp_path, with_server(stdio_server())) as gateway:
        assert "[unsandboxed]" in gateway.run("server", "approve", "acme/mail", "--yes").stdout
        ask_for("a.example")
        assert granted() is None
        gateway.cli("server", "approve", "acme/mail", "--yes")
        assert "permissions_widened" in [finding["rule"] for finding in ask_for("*.example")["findings"]]
        assert (
            "cannot change them"
            in gateway.run("server", "approve", "acme/mail", "-y", "--canary", "5").stderr
        )
        assert granted().network == ["a.example"]
        assert "out of the sandbox" in gateway.run("registry", "rollback", "acme/mcp_server/mail").stderr
        assert granted().network == ["a.example"]
        gateway.cli("registry", "approve", "acme/mcp_server/mail", "--version", "1", "--yes")
        assert granted() is None


def test_the_files_supply_chain_rules_hold_before_any_gateway_has_applied_them(tmp_path, upstreams):
    config = with_server({"url": upstreams.new().url}) | {"supply_chain": {"require_signature": True}}
    with Commands(tmp_path, config) as gateway:
        refused = gateway.run("server", "approve", "acme/mail", "--yes")
        assert refused.returncode == 1
        assert "block its approval: unsigned" in refused.stderr
        approved = gateway.cli("server", "approve", "acme/mail", "--yes", "--override", "built here")
        assert approved["state"] == "approved"


def test_a_command_that_applies_the_file_keeps_a_tenants_settings_that_the_top_level_has_too(tmp_path):
    acme = {"models": ["fast"], "registry": {"review_agents": True}}
    with Gateway(tmp_path, {"registry": {"review_routes": "${UNSET}"}, "tenants": {"acme": acme}}) as gateway:
        gateway.cli("registry", "list", "acme")
        with gateway.installation.database.connect() as connection:
            settings = tenants.get(connection, "acme").settings
    assert (settings.models, settings.registry.review_agents) == (["fast"], True)
