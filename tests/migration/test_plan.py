"""What an import would do with settings that have no exact counterpart."""

import json

import pytest

from tallygate.clients.files import Edit
from tallygate.clients.litellm.export import Export
from tallygate.clients.litellm.plan import Order, make

BUDGET = {"max_budget": 5, "budget_duration": "30d"}


def planned(folder, models, export=None, **more):
    entries = [{"model_name": name, "litellm_params": params} for name, params in models.items()]
    (folder / "old.yaml").write_text(json.dumps({"model_list": entries, **more}))
    return make(Order(folder / "old.yaml", export or Export(), "acme"), Edit(folder / "new.yaml", None, ""))


@pytest.mark.parametrize(
    ("key", "team", "cause"),
    [
        ({"tpm_limit": 0}, BUDGET, "tpm_limit of 0"),
        ({}, {"max_parallel_requests": 0, **BUDGET}, "max_parallel_requests of 0"),
        ({"metadata": {"model_rpm_limit": {"big": 0}}}, BUDGET, "model_rpm_limit of 0"),
        ({"metadata": {"guardrails": ["pii"]}}, BUDGET, "guardrails"),
        ({}, {"policies": ["strict"]}, "policies"),
        ({"aliases": {"big": "local"}}, {}, "aliases"),
        ({}, {"litellm_model_table": {"model_aliases": {"big": "local"}}}, "model_aliases"),
        ({}, {"metadata": {"team_member_budget_id": "b"}}, "team_member_budget_id"),
        ({"tpm_limit": 10}, {}, "no budget or rpm_limit to stand in for tpm_limit"),
        ({"tpm_limit": 10}, BUDGET, None),
        ({"rpm_limit": 5}, {"tpm_limit": 10}, None),
        ({"aliases": {}, "metadata": {"guardrails": []}}, {}, None),
    ],
)
def test_a_key_that_would_gain_rights_waits_for_the_operator(tmp_path, key, team, cause):
    export = Export({"k": {"token": "a" * 64, "team_id": "t", **key}}, {"t": {"team_id": "t", **team}})
    [made] = planned(tmp_path, {}, export).keys
    assert [cause in pause for pause in made.pauses] == ([True] if cause else [])


def test_limits_that_are_lost_are_listed_as_not_enforced(tmp_path):
    export = Export({"k": {"token": "a" * 64, "tpm_limit": 10, **BUDGET}})
    plan = planned(tmp_path, {}, export, general_settings={"allowed_ips": ["192.0.2.1"]})
    assert [remark.message.startswith("not enforced") for remark in plan.skipped] == [True, True]


def test_only_fields_that_were_dropped_by_name_are_ignored(tmp_path):
    dropped = {"additional_drop_params": ["seed", "tools[*].strict"]}
    models = {
        "named": {"model": "claude-sonnet-4-5", **dropped},
        "all": {"model": "claude-sonnet-4-5", "drop_params": True},
        "native": {"model": "gpt-4o", **dropped},
    }
    plan = planned(tmp_path, models)
    assert [route.get("ignore_fields") for route in plan.settings["models"].values()] == [
        ["seed"],
        None,
        None,
    ]
    assert ["ignore_fields" in remark.message for remark in plan.skipped] == [True, True, False]


def test_a_note_says_when_a_wildcard_takes_over_a_model_that_was_left_out(tmp_path):
    models = {"gpt-4o": {"model": "azure/gpt-4o", "azure_ad_token": "x"}, "*": {"model": "openai/*"}}
    notes = dict(planned(tmp_path, models).notes)
    assert notes["model 'gpt-4o'"].endswith("the provider of '*'")


@pytest.mark.parametrize("path", ["/v1beta", "/v1beta/openai/"])
def test_an_address_for_gemini_leads_to_its_compatible_api(tmp_path, path):
    models = {"flash": {"model": "gemini/gemini-2.5-flash", "api_base": f"http://127.0.0.1:9{path}"}}
    provider = planned(tmp_path, models).settings["providers"]["gemini"]
    assert provider["base_url"] == "http://127.0.0.1:9/v1beta/openai"


def test_a_placeholder_for_a_key_needs_no_variable(tmp_path):
    models = {"local": {"model": "openai/qwen3", "api_base": "http://127.0.0.1:9/v1", "api_key": "none"}}
    plan = planned(tmp_path, models)
    assert (plan.export, plan.settings["providers"]["openai"]["api_key"]) == ([], "none")


def test_guardrails_in_the_proxys_own_settings_are_listed(tmp_path):
    plan = planned(tmp_path, {}, litellm_settings={"guardrails": [{"pii": {"default_on": True}}]})
    assert plan.skipped == [("litellm_settings", "its guardrails cannot be enforced")]
