import json

import jsonschema_rs
from ruamel.yaml import YAML

from tallygate import config
from tallygate.app import first_run
from tallygate.config import load
from tests.support.gateway import Gateway


def test_init_writes_a_file_that_works_and_never_overwrites_one(tmp_path):
    gateway, path = Gateway(tmp_path), tmp_path / "tallygate.yaml"
    gateway.cli("init")
    assert gateway.cli("config", "check")["tenants"] == ["default"]

    keys = {"OPENAI_API_KEY": "sk-1", "ANTHROPIC_API_KEY": "sk-2"}
    written, without = config.load(path, keys), first_run.config_from(keys)
    assert written.models == without.models
    for name, provider in written.providers.items():
        assert provider.api_key == without.providers[name].api_key
        assert provider.base_url.startswith(f"https://api.{name}.com")

    schema = jsonschema_rs.validator_for(gateway.cli("config", "schema"))
    assert schema.is_valid(YAML(typ="safe").load(path))
    assert not schema.is_valid({"tenants": {"acme": {"budget": 1}}})

    path.write_text("# mine")
    assert gateway.run("init").returncode == 1
    assert path.read_text() == "# mine"
    assert not gateway.home.exists()


def test_check_flags_a_route_with_no_price(tmp_path):
    text = "providers:\n  main: {api: openai}\nmodels:\n  homemade: {provider: main}"
    done = Gateway(tmp_path, text).run("config", "check", "--json")

    [problem] = json.loads(done.stdout)["error"]["problems"]
    assert (done.returncode, problem["file"], problem["line"]) == (1, "tallygate.yaml", 4)
    assert "price" in problem["message"] and problem["hint"]


def test_init_in_another_shell_sends_a_key_where_serve_sent_it(tmp_path):
    env = {"OPENAI_API_KEY": "sk-fake", "OPENAI_BASE_URL": "http://127.0.0.1:9/v1"}
    Gateway(tmp_path).cli("init")
    assert load(tmp_path / "tallygate.yaml", env).providers["openai"].base_url == env["OPENAI_BASE_URL"]
