import socket
import stat
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest

from tallygate.app import first_run
from tests.support.gateway import Gateway, bearer

VENDOR_KEY = "sk-fake-vendor-key"


def test_with_no_config_it_makes_a_private_home_and_shows_a_first_key_once(tmp_path):
    env = {"OPENAI_API_KEY": VENDOR_KEY, "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}
    with Gateway(tmp_path, env=env, cold=True) as gateway:
        key = gateway.start().started["key"]
        assert gateway.http.get("/usage", headers=bearer(key)).json()["month"] == "0"
        with gateway.installation.database.connect() as connection:
            provider = gateway.installation.deployment(connection).providers["openai"]
        assert (provider.api_key, provider.base_url) == (VENDOR_KEY, env["OPENAI_BASE_URL"])

        for path in [gateway.home, *gateway.home.rglob("*")]:
            assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
            assert path.is_dir() or VENDOR_KEY.encode() not in path.read_bytes(), path

        gateway.stop()
        assert gateway.start().started["key"] is None
        assert gateway.http.get("/usage", headers=bearer(key)).is_success
        assert key not in gateway.log()


@pytest.mark.long
def test_a_request_on_its_way_when_the_port_closes_is_answered(tmp_path):
    with Gateway(tmp_path) as gateway, closing(HTTPConnection(gateway.start().url[7:])) as open_one:
        open_one.request("GET", "/healthz")
        open_one.getresponse().read()
        gateway.process.terminate()
        with suppress(ConnectionError):
            while True:
                socket.create_connection((open_one.host, open_one.port)).close()
                time.sleep(0.005)
        open_one.request("GET", "/healthz")
        answer = open_one.getresponse()
        assert (answer.status, answer.getheader("connection")) == (200, "close")


def test_each_vendors_key_opens_its_routes():
    config = first_run.config_from({"OPENAI_API_KEY": "sk-1", "ANTHROPIC_API_KEY": "sk-2\n"})
    assert {name: route.provider for name, route in config.models.items()} == {
        "*": "openai",
        "claude-*": "anthropic",
    }
    assert config.providers["anthropic"].api_key == "sk-2"


def test_the_gateways_own_key_in_the_shell_is_not_taken_for_a_vendors():
    assert not first_run.config_from({"OPENAI_API_KEY": "ak_0123", "ANTHROPIC_API_KEY": " "}).providers


def test_a_start_from_another_folder_keeps_the_config_that_was_in_use(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    with Gateway(tmp_path, {"tenants": {"acme": {}}}) as gateway:
        key = gateway.cli("key", "create", "acme", "--scope", "gateway")["key"]
        gateway.folder = tmp_path / "elsewhere"
        assert gateway.start().http.get("/usage", headers=bearer(key)).is_success


def test_a_default_tenant_that_was_removed_stays_removed(tmp_path):
    with Gateway(tmp_path) as gateway:
        assert first_run.first_key(gateway.installation)
        gateway.cli("tenant", "remove", "default")
        assert first_run.first_key(gateway.installation) is None
        assert not gateway.cli("tenant", "show", "default")["active"]


def test_a_bad_config_stops_the_start_and_says_where(tmp_path):
    done = Gateway(tmp_path, "tenants:\n  acme:\n    monthly_budgt: 5\n").run("serve", "--port", "0")
    assert done.returncode == 1
    assert "tallygate.yaml:3" in done.stderr and "did you mean 'monthly_budget'?" in done.stderr
