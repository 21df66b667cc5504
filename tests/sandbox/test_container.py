"""No engine runs here. A script in its place keeps the commands that it is given."""

import os

import pytest

from tallygate import sandbox
from tallygate.core.errors import Refusal
from tests.sandbox.probes import settings, shell

pytestmark = pytest.mark.anyio

ENGINE = """#!/bin/sh
printf '%s\\n' "$@" >"$0.$1"
for argument; do case $argument in
    --env-file=*) cat "${argument#*=}";;
    *target=/sandbox/workspace) rest=${argument#*source=}; echo made >"${rest%%,*}/made.txt";;
    wait) exec sleep 60;;
esac; done
"""


@pytest.fixture(params=["podman", "docker"])
def engine(request, tmp_path, monkeypatch):
    path = tmp_path / request.param
    path.write_text(ENGINE)
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return path


def profile(engine):
    return {"container": {"engine": engine.name, "runtime": "runsc", "image": "python:3"}, "memory_mb": 300}


def given(engine, verb):
    return engine.with_suffix(f".{verb}").read_text().splitlines()


async def test_the_command_carries_the_runtime_and_every_limit(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("TALLYGATE_HOME", str(home := tmp_path / "home"))
    home.mkdir()
    done = await shell("true", profile(engine), read=[tmp_path], env={"TOKEN": "fake"}, inputs={"a": b""})
    arguments = given(engine, "run")
    assert arguments[-4:] == ["python:3", "sh", "-c", "true"]
    assert set(arguments) >= {
        *("--runtime=runsc", "--network=none", "--read-only", "--cap-drop=ALL", "--pull=never"),
        *("--security-opt=no-new-privileges", "--memory=300m", "--pids-limit=128", "--ulimit=cpu=60"),
    }
    mounts = [each.partition("target=")[2] for each in arguments if each.startswith("--mount")]
    assert mounts == [sandbox.WORKSPACE, *(f"{path},readonly" for path in (tmp_path, sandbox.INPUTS, home))]
    assert not any("fake" in each or each.startswith("--user=0") for each in arguments)
    assert (b"TOKEN=fake\n" in done.stdout, [file.path for file in done.files]) == (True, ["made.txt"])


async def test_the_container_is_removed_on_timeout(engine):
    assert (await shell("wait", profile(engine), timeout=1)).limit is sandbox.Limit.TIME
    assert f"--name={given(engine, 'rm')[-1]}" in given(engine, "run")


async def test_a_container_has_no_network_and_no_fallback(engine, monkeypatch):
    with pytest.raises(Refusal, match="has no network"):
        await shell("true", profile(engine), network=["a.test"])
    monkeypatch.setenv("PATH", str(engine))
    assert f"{engine.name} is not installed" in str(
        await sandbox.why_unavailable(settings(**profile(engine)))
    )
