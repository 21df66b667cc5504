"""Keys that LiteLLM issued, from its export to a served call."""

import json

import pytest

from tests.migration.exports import KEYS, MONTHLY, TEAMS, key_rows, secret, sha256
from tests.support.gateway import Gateway, bearer

pytestmark = pytest.mark.long


def write_files(folder, upstream):
    params = {"api_base": f"{upstream.url}/v1", "api_key": "os.environ/UP", "input_cost_per_token": 1e-6}
    params |= {"model": "openai/any", "output_cost_per_token": 2e-6}
    groups = {"small": ["cheap"], "big": [], "other": []}
    models = [
        {"model_name": name, "litellm_params": params, "model_info": {"access_groups": group}}
        for name, group in groups.items()
    ]
    users = [{"user_id": "ann", "models": ["other"], "max_budget": 7, **MONTHLY}]
    for name, content in {
        "old.yaml": {"model_list": models},
        "teams.json": TEAMS,
        "keys.json": {"keys": key_rows(), "users": users},
    }.items():
        (folder / name).write_text(json.dumps(content))


def run_import(gateway):
    exports = ("--keys", "teams.json", "--keys", "keys.json")
    return gateway.cli("import", "old.yaml", *exports, "--tenant", "acme", "--yes")


@pytest.fixture(scope="module")
def moved(tmp_path_factory, new_database, upstream):
    folder = tmp_path_factory.mktemp("moved")
    write_files(folder, upstream)
    with Gateway(folder, database_url=new_database(), env={"UP": "fake"}) as gateway:
        gateway.cli("tenant", "create", "theirs")
        plan = run_import(gateway)
        yield gateway.start(), plan, {key["name"]: key for key in plan["keys"]}


def answer(gateway, key, model="small"):
    body = {"model": model, "messages": [{"role": "user", "content": "Hi"}]}
    reply = gateway.http.post("/chat/completions", json=body, headers=bearer(key))
    return "ok" if reply.is_success else reply.json()["error"]["code"]


@pytest.mark.parametrize(
    ("name", "models"),
    [("plain", ["small", "big"]), ("grouped", ["small"]), ("stray", []), ("teamless", ["other"])],
)
def test_a_key_reaches_only_the_models_that_it_did(moved, name, models):
    assert [m for m in ("small", "big", "other") if answer(moved[0], secret(name), m) == "ok"] == models


def test_what_did_not_work_or_cannot_be_held_to_its_limits_does_not_work(moved):
    gateway, plan, keys = moved
    paused, absent = ["blocked", "in-frozen", "no-budget-row", "by-model"], set(KEYS) - set(keys)
    assert [name for name, key in keys.items() if key["paused"]] == paused
    assert absent == {"in-theirs", "in-unknown", "expired", "manager"}
    assert {f"key '{name}'" for name in absent} <= {remark["setting"] for remark in plan["skipped"]}
    assert "ok" not in {answer(gateway, secret(name)) for name in (*paused, *absent)}
    gateway.cli("resume", "key", keys["by-model"]["id"], "--tenant", "acme")
    assert answer(gateway, secret("by-model")) == "ok"


def test_budgets_go_on_from_what_was_spent(moved):
    gateway, plan, keys = moved
    assert {answer(gateway, secret(name)) for name in ("spent", "in-spent")} == {"budget_exceeded"}
    assert (keys["once"]["monthly_budget"], bool(keys["once"]["expires_at"])) == ("6", True)
    assert keys["grouped"]["expires_at"] == "2099-01-01T00:00:00.000Z"
    assert plan["settings"]["tenants"]["acme"] == {"users": {"ann": {"monthly_budget": 7}}}
    assert plan["settings"]["tenants"]["Data-Science"]["monthly_budget"] == 50


def test_the_exported_hash_is_not_a_key_and_is_not_kept(moved):
    gateway, plan, _ = moved
    assert answer(gateway, sha256("plain")) != "ok"
    kept = b"".join(path.read_bytes() for path in gateway.home.glob("*.db*")) + json.dumps(plan).encode()
    assert sha256("plain").encode() not in kept
    assert bytes.fromhex(sha256("plain")) not in kept


def test_a_second_import_brings_no_old_secret_back(moved):
    gateway, _, keys = moved
    for _ in range(2):
        new = gateway.cli("key", "rotate", keys["rotated"]["id"])["key"]
    again = run_import(gateway)
    assert (again["keys"], again["settings"]) == ([], {})
    assert (answer(gateway, new), answer(gateway, secret("rotated")) == "ok") == ("ok", False)
    assert len(gateway.events("Data-Science", "key.import")) == 4
