import json

import pytest

from tests.supply.authority import Authority
from tests.supply.samples import DIGEST, FILES
from tests.support.commands import Commands

MANIFEST = "# Ours.\npublisher: acme\nversion: 1.10\n"


@pytest.fixture
def commands(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/SKILL.md").write_text("---\nname: notes\ndescription: Takes notes.\n---\nWrite.\n")
    (tmp_path / "notes/tallygate.manifest.yaml").write_text(MANIFEST)
    commands = Commands(tmp_path)
    key = commands.cli("supply", "keygen", "acme.pem")["public_key"]
    unset = {"main": {"api": "openai", "api_key": "${NOT_SET}"}}
    commands.write_config({"supply_chain": {"publishers": {"acme": {"keys": [key]}}}, "providers": unset})
    return commands


def failure(commands, *arguments):
    done = commands.run("supply", *arguments, "--json")
    assert done.returncode == 1
    return json.loads(done.stdout)


def test_a_skill_is_signed_verified_changed_and_signed_again(commands, tmp_path):
    assert (tmp_path / "acme.pem").stat().st_mode & 0o777 == 0o600
    assert failure(commands, "verify", "notes")["error"]["code"] == "unsigned"
    for _ in range(2):
        commands.cli("supply", "sign", "notes", "--key", "acme.pem")
        assert commands.cli("supply", "verify", "notes")["signer"] == "acme"
        assert commands.cli("supply", "check", "notes")["verdict"] == "clean"
        with (tmp_path / "notes/SKILL.md").open("a") as file:
            file.write("!")
        assert failure(commands, "verify", "notes")["error"]["code"] == "bad_signature"
        assert failure(commands, "check", "notes")["verdict"] == "block"
    assert (tmp_path / "notes/tallygate.manifest.yaml").read_text().startswith(MANIFEST)
    assert not commands.home.exists()


def test_a_server_is_signed_by_its_digest(commands, tmp_path):
    (tmp_path / "server.json").write_text('{"publisher": "acme"}')
    server = ["--manifest", "server.json", "--digest"]
    commands.cli("supply", "sign", "--key", "acme.pem", *server, DIGEST)
    assert commands.cli("supply", "verify", *server, f"sha256:{DIGEST}")["signer"] == "acme"
    assert failure(commands, "verify", *server, "0" * 64)["error"]["code"] == "bad_signature"


def test_a_bundle_over_the_printed_statement_verifies_under_a_root_beside_the_config(commands, tmp_path):
    authority, signer = Authority(), {"identity": "ci@acme.test", "issuer": "https://login.test"}
    bundle = authority.bundle(commands.run("supply", "statement", "notes").stdout.encode(), **signer)
    (tmp_path / "notes/tallygate.manifest.yaml").write_text(
        f"{MANIFEST}sigstore_bundle: '{bundle}'\n", "utf-8"
    )
    (folder := tmp_path / "etc").mkdir()
    (folder / "root.json").write_text(authority.trust_root())
    settings = {"sigstore_root": "root.json", "publishers": {"acme": {"sigstore": [signer]}}}
    (folder / "gate.yaml").write_text(json.dumps({"supply_chain": settings}))
    assert commands.cli("supply", "verify", "notes", "--config", "etc/gate.yaml")["signer"] == "acme"


def test_a_project_is_listed_without_what_is_installed_in_it(commands, tmp_path):
    (tmp_path / "app/node_modules/x").mkdir(parents=True)
    (tmp_path / "app/node_modules/x/package.json").write_text('{"name": "x", "version": "1.0.0"}')
    (tmp_path / "app/poetry.lock").write_text(FILES["poetry.lock"])
    for path in ("app", "app/poetry.lock"):
        listed = commands.cli("supply", "sbom", path)["components"]
        assert [component["purl"] for component in listed] == ["pkg:pypi/pyyaml@6.0.1"]
    (tmp_path / "app/uv.lock").write_text("[")
    assert failure(commands, "sbom", "app")["error"]["message"].startswith("uv.lock: ")


def test_an_ordinary_launch_fails_only_a_strict_check(commands):
    launch = ["--launch", "npx -y @modelcontextprotocol/server-filesystem ./docs"]
    done = commands.run("supply", "check", *launch)
    assert done.returncode == 0 and "is not pinned" in done.stdout
    assert failure(commands, "check", *launch, "--strict")["verdict"] == "review"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["keygen", "acme.pem"], "already there"),
        (["check"], "nothing to look at"),
        (["check", "missing"], "no file or folder"),
        (["check", "acme.pem"], "not a kind of file"),
        (["check", "--launch", "npx 'a"], "closing quotation"),
        (["sign", "notes", "--key", "tallygate.yaml"], "not an unencrypted Ed25519"),
        (["sign", "--digest", DIGEST, "--key", "acme.pem"], "no manifest file"),
        (["verify", "--digest", "abc"], "not a SHA-256"),
        (["verify", "notes", "--digest", DIGEST], "comes from its files"),
        (["verify", "."], "no digest"),
    ],
)
def test_mistakes_are_named(commands, arguments, cause):
    assert cause in failure(commands, *arguments)["error"]["message"]


def test_a_skills_first_permissions_widen_it(commands, tmp_path):
    (tmp_path / "old.yaml").write_text("version: 1.0.0\n")
    (tmp_path / "notes/tallygate.manifest.yaml").write_text("permissions: {network: [example.com]}\n")
    found = commands.cli("supply", "check", "notes", "--previous", "old.yaml")["findings"]
    assert [finding["rule"] for finding in found] == ["permissions_widened"]
