"""The files pass the tools that will read them. None of these needs an engine or a cluster."""

import json
import subprocess

import kubernetes_validate
import pytest
from ruamel.yaml import YAML

from tests.shipping.manifests import FOLDER, OBJECTS, ROOT
from tests.support import needs

pytestmark = pytest.mark.long


@pytest.mark.parametrize("version", ["1.30", "1.37"])
def test_the_manifests_build_and_fit_the_schemas(tmp_path, version):
    command = [needs.program("kubectl"), "kustomize", FOLDER]
    built = list(YAML(typ="safe").load_all(subprocess.check_output(command, env={"HOME": str(tmp_path)})))
    assert sorted(each["kind"] for each in built) == sorted(
        ["ConfigMap", *(each["kind"] for each in OBJECTS)]
    )
    for each in built:
        kubernetes_validate.validate(each, version, strict=True)


def test_compose_reads_its_files_only_with_every_password(tmp_path):
    passwords = dict.fromkeys(("POSTGRES_PASSWORD", "APP_PASSWORD", "RETENTION_PASSWORD"), "fake")
    files = ["--file", "compose.yaml", "--file", "sandbox.yaml", "--env-file", "/dev/null", "--profile", "*"]

    def read(given):
        command = [needs.program("docker-compose"), *files, "config", "--format", "json"]
        env = given | {"HOME": str(tmp_path)}
        return subprocess.run(command, cwd=ROOT / "deploy/compose", env=env, capture_output=True, check=False)

    replica = json.loads(read(passwords).stdout)["services"]["gateway-2"]
    assert {"no-new-privileges:true", "systempaths=unconfined"} <= set(replica["security_opt"])
    for name in passwords:
        refused = read(passwords | {name: ""})
        assert refused.returncode
        assert name.encode() in refused.stderr
