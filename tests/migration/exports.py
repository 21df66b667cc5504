"""Teams and keys, as LiteLLM exports them."""

import hashlib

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


def key_rows():
    return [{"token": sha256(name), "key_alias": name, **row} for name, row in KEYS.items()]
