"""Keys that LiteLLM issued, from its export to a served call."""

import hashlib
import json

import pytest

from tests.support.gateway import Gateway, bearer

pytestmark = pytest.mark.long

MONTHLY = {"budget_duration": "30d"}
TEAMS = [
    {"team_id": "t1", "team_alias": "Data Science", "models": ["small", "big"], "max_budget": 50, **MONTHLY},
    {"team_id": "t2", "team_alias": "frozen", "models": [], "blocked": True},
    {"team_id": "t3", "team_alias": "theirs", "models": []},
    {"team_id": "t4", "team_alias": "spent", "max_budget": 5, "spend": 5.2, **MONTHLY},
]
KEYS = {
    "plain": {"team_id": "t1", "models": ["all-team-models"], "tpm_limit": 9000, "blocked": None},
    "grouped": {"team_id": "t1", "models": ["cheap", "other"], "expires": "2099-01-01T00:00:00Z"},
    "stray": {"team_id": "t1", "models": ["gone"]},
    "teamless": {"user_id": "ann", "models": []},
    "blocked": {"team_id": "t1", "blocked": True},
    "in-frozen": {"team_id": "t2"},
    "in-theirs": {"team_id": "t3"},
    "in-spent": {"team_id": "t4"},
    "in-unknown": {"team_id": "t9"},
    "expired": {"expires": "2020-01-01T00:00:00"},
    "manager": {"allowed_routes": ["management_routes"]},
    "spent": {"litellm_budget_table": {"budget_id": "b", "max_budget": 1, **MONTHLY}, "spend": 1.0},
    "no-budget-row": {"budget_id": "b"},
    "by-model": {"model_max_budget": {"big": {"budget_limit": 1}}},
    "once": {"max_budget": 10, "spend": 4},
    "rotated": {},
}


def secret(name):
    return f"sk-{name}-0123456789"


def sha256(name):
    return hashlib.sha256(secret(name).encode()).hexdigest()


def write_files(folder, upstream):
    params = {"api_base": f"{upstream.url}/v1", "api_key": "os.environ/UP", "input_cost_per_token": 1e-6}
    params |= {"model": "openai/any", "output_cost_per_token": 2e-6}
    groups = {"small": ["cheap"], "big": [], "other": []}
    models = [
        {"model_name": name, "litellm_params": params, "model_info": {"access_groups": group}}
        for name, group in groups.items()
    ]
    keys = [{"token": sha256(name), "key_alias": name, **row} for name, row in KEYS.items()]
    users = [{"user_id": "ann", "models": ["other"], "max_budget": 7, **MONTHLY}]
    for name, content in {
        "old.yaml": {"model_list": models},
        "teams.json": TEAMS,
        "keys.json": {"keys": keys, "users": users},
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
