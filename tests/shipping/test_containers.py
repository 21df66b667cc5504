import json
import re
import subprocess

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from ruamel.yaml import YAML

from tallygate import config
from tallygate.app.server import DRAIN_SECONDS
from tests.shipping.manifests import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
COMPOSE = YAML(typ="safe").load(ROOT / "deploy" / "compose" / "compose.yaml")
SERVICES = COMPOSE["services"]


def test_the_image_runs_as_a_numbered_user_who_is_not_root():
    """Kubernetes cannot check `runAsNonRoot` against a name."""
    assert re.findall(r"^USER (.*)", DOCKERFILE.rpartition("\nFROM ")[2], re.MULTILINE) == ["10001:10001"]


def test_pip_fetches_nothing_without_its_hash():
    installs = re.findall(r"bin/pip .*?install ([^&\n]*)", DOCKERFILE)
    assert len(installs) == DOCKERFILE.count("pip install") + DOCKERFILE.count("pip --python") > 0
    assert all("--require-hashes --only-binary :all:" in each or "--no-index" in each for each in installs)


def test_the_builder_is_sent_what_is_copied_and_no_more():
    copied = {
        path for line in re.findall(r"^COPY (?!--)(.*) ", DOCKERFILE, re.MULTILINE) for path in line.split()
    }
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied


def test_no_password_has_a_default_and_a_replica_has_only_its_own():
    def passwords(service):
        return [value for name, value in service.get("environment", {}).items() if "PASSWORD" in name]

    assert all(re.fullmatch(r"\$\{\w+:\?.*\}", p) for each in SERVICES.values() for p in passwords(each))
    assert [password.partition(":")[0] for password in passwords(SERVICES["gateway-1"])] == ["${APP_PASSWORD"]


def test_replicas_share_their_secrets_and_have_time_to_drain():
    replica = SERVICES["gateway-1"]
    assert replica == SERVICES["gateway-2"]
    assert "home:/var/lib/tallygate" in replica["volumes"]
    assert "TALLYGATE_HOME=/var/lib/tallygate/" in DOCKERFILE
    assert int(replica["stop_grace_period"].removesuffix("s")) > DRAIN_SECONDS


def test_only_nginx_is_open_to_agents_and_to_the_host():
    assert COMPOSE["networks"]["agents"] == COMPOSE["networks"]["database"] == {"internal": True}
    assert [name for name, each in SERVICES.items() if "agents" in each.get("networks", [])] == ["nginx"]
    assert [port for each in SERVICES.values() for port in each.get("ports", [])] == ["127.0.0.1:8700:8700"]


def test_the_red_team_has_no_network_and_nothing_of_the_deployment():
    assert SERVICES["redteam"]["network_mode"] == "none"
    assert not {"volumes", "environment", "env_file"} & set(SERVICES["redteam"])


@pytest.mark.parametrize("folder", ["compose/config", "kubernetes"])
def test_a_deployments_config_starts_no_server_outside_the_sandbox_and_logs_no_first_key(folder):
    loaded = config.load(ROOT / "deploy" / folder / "tallygate.yaml")
    assert loaded.sandbox.servers.require
    assert list(loaded.tenants) == ["acme"]


@pytest.mark.long
def test_the_sbom_is_valid_and_has_every_pin_with_its_hashes():
    text = subprocess.check_output([ROOT / "scripts" / "sbom", "postgres"], text=True)
    pinned = "".join((ROOT / "requirements" / f"{name}.txt").read_text() for name in ("base", "postgres"))
    sbom = json.loads(text)
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    assert sbom["metadata"]["component"]["name"] == "tallygate"
    assert {(each["name"], each["version"]) for each in sbom["components"]} == set(
        re.findall(r"^(\S+)==(\S+)", pinned, re.MULTILINE)
    )
    assert {digest["content"] for each in sbom["components"] for digest in each["hashes"]} == set(
        re.findall(r"--hash=sha256:(\w+)", pinned)
    )
