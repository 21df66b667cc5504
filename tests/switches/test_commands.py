import pytest

from tests.support.commands import Commands

CONFIG = """
providers:
  main: {api: openai, api_key: "${NOT_IN_THIS_SHELL}"}
models:
  fast: {provider: main}
tenants:
  acme:
    servers:
      files: {command: "true"}
"""


@pytest.fixture
def gateway(tmp_path):
    with Commands(tmp_path, CONFIG) as gateway:
        yield gateway


def stopped(gateway):
    return [(s["tenant"], s["kind"], s["target"]) for s in gateway.cli("switches")["items"]]


def test_each_kind_is_stopped_before_the_gateway_has_ever_run(gateway):
    gateway.cli("stop", "tenant", "acme", "--reason", "r")
    key = gateway.new_key("acme").id
    gateway.cli("stop", "key", key, "--reason", "r")
    gateway.cli("stop", "server", "acme/files", "--reason", "r")
    gateway.cli("stop", "route", "fast", "--all", "--reason", "r")

    assert stopped(gateway) == [
        ("acme", "tenant", ""),
        ("acme", "key", key),
        ("acme", "server", "files"),
        ("_system", "route", "fast"),
    ]


def test_a_broken_config_file_blocks_neither_stop_nor_resume(gateway):
    gateway.cli("stop", "writes", "--all", "--reason", "r")
    gateway.cli("tenant", "list")
    gateway.write_config("tenants: [oops")

    gateway.cli("stop", "writes", "--tenant", "acme", "--reason", "r")
    assert gateway.cli("resume", "writes", "--tenant", "acme")["still_stopped"]
    assert stopped(gateway) == [("_system", "writes", "")]


def test_a_mistyped_or_missing_target_stops_nothing(gateway):
    for arguments, cause in [
        (["writes"], "--tenant NAME or --all"),
        (["writes", "--tenant", "acne"], "did you mean 'acme'?"),
        (["route", "fsat", "--all"], "there is no route 'fsat'"),
        (["server", "acme/file"], "there is no server 'file'"),
    ]:
        done = gateway.run("stop", *arguments, "--reason", "r")
        assert done.returncode == 1 and cause in done.stderr, done.stderr
    assert stopped(gateway) == []
