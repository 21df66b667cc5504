"""`tallygate import` of a LiteLLM config."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallygate import config
from tallygate.clients.files import Edit
from tallygate.clients.litellm.export import Export
from tallygate.clients.litellm.plan import Order, make
from tallygate.config.document import Document
from tallygate.core.errors import Refusal
from tests.support.commands import Commands

SAMPLE = Path(__file__).with_name("samples") / "litellm.yaml"
MINE = """# Ours.
providers:
  openai: {api: openai}  # stays
models:
  mini: {provider: openai, model: gpt-4o-mini}
"""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    commands = Commands(tmp_path_factory.mktemp("import"), MINE)
    plan = commands.cli("import", SAMPLE, "--tenant", "acme", "--yes")
    commands.env |= {variable["name"]: f"the-{variable['name']}" for variable in plan["export"]}
    return commands, plan, config.load(commands.folder / "tallygate.yaml", commands.env)


def test_deployments_keep_their_weights_order_and_credentials(imported):
    _, _, made = imported
    azure, openai = made.models["gpt-4o"].deployments
    assert (azure.model, azure.base_model, azure.weight, openai.weight) == ("prod", "gpt-4o", 300, 100)
    assert made.providers[azure.provider].api_version == "2024-10-21"
    assert made.providers[openai.provider].api_key == "the-OPENAI_KEY"
    spread = [(made.providers[d.provider].region, d.weight) for d in made.models["sonnet"].deployments]
    assert spread == [("eu-west-1", 1), ("global", 0)]


def test_prices_aliases_fallbacks_and_includes(imported):
    _, _, made = imported
    assert (made.models["priced"].price.input, made.models["priced"].price.output) == (Decimal("0.25"), 1)
    assert made.providers[made.models["local"].provider].base_url == "http://localhost:11434/v1"
    assert made.models["flash"].model == "gemini-2.5-flash"
    assert made.models["best"] == made.models["gpt-4o"]
    assert (made.models["best"].fallbacks, made.models["best"].timeout) == (["local"], 120)


def test_the_tenant_gets_the_budget_and_the_servers(imported):
    acme = imported[2].tenants["acme"]
    assert acme.monthly_budget == 900
    assert acme.servers["wiki"].headers == {"Authorization": "Bearer the-LITELLM_WIKI_AUTH_VALUE"}
    assert acme.servers["ci"].env == {"CI_TOKEN": "the-CI_TOKEN"}


def test_everything_else_is_listed(imported):
    assert {remark["setting"] for remark in imported[1]["skipped"]} == {
        "model_list[0] 'gpt-4o'.litellm_params.temperature",
        "model_list[0] 'gpt-4o'.litellm_params.rpm",
        "model_list[0] 'gpt-4o'.model_info.access_groups",
        "model_list[1] 'gpt-4o'.litellm_params.rpm",
        "model_list[2] 'gpt-4o'",
        "model_list[7] 'command'",
        "router_settings.fallbacks.gpt-4o",
        "router_settings.fallbacks.best",
        "router_settings.redis_password",
        "litellm_settings.brand_new",
        "general_settings.master_key",
        "mcp_servers.wiki.allowed_tools",
        "mcp_servers.old",
    }


def test_it_passes_the_check_holds_no_secret_and_can_be_repeated(imported):
    commands, plan, _ = imported
    text = (commands.folder / "tallygate.yaml").read_text()
    again = commands.run("import", SAMPLE, "--tenant", "acme")
    assert commands.cli("config", "check")["ok"]
    assert (again.returncode, (commands.folder / "tallygate.yaml").read_text()) == (0, text)
    assert "HUSH" not in text + json.dumps(plan) + again.stdout + again.stderr
    assert set(MINE.splitlines()) <= set(text.splitlines())


def test_nothing_is_written_without_a_yes(tmp_path):
    done = Commands(tmp_path).run("import", SAMPLE, "--tenant", "acme")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "${LITELLM_AZURE_API_KEY}" in done.stdout
    assert "HUSH" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model_list: [{model_name: a, litellm_params: {model: azure/b}}]", "has no price"),
        ("model_list: [{model_name: a, litellm_params: {model: vertex_ai/gemini-2.5-pro}}]", "only Claude"),
        ("model_list: {a: b}", "should be a list"),
        ("include: [gone.yaml]", "gone.yaml"),
        ("model_list:\n\t- a", "tabs"),
    ],
)
def test_a_file_that_gives_nothing_says_why(tmp_path, text, cause):
    (tmp_path / "old.yaml").write_text(text)
    done = Commands(tmp_path).run("import", "old.yaml", "--tenant", "acme", "--yes")
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_wildcard_does_not_give_a_group_what_another_keeps(tmp_path):
    models = [
        {"model_name": name, "litellm_params": {"model": name}, "model_info": {"access_groups": [group]}}
        for name, group in (("openai/*", "default"), ("openai/gpt-5*", "restricted"))
    ]
    (tmp_path / "old.yaml").write_text(json.dumps({"model_list": models}))
    keys = {
        "1": {"token": "a" * 64, "models": ["default"]},
        "2": {"token": "b" * 64, "models": ["restricted"]},
    }
    plan = make(Order(tmp_path / "old.yaml", Export(keys), "acme"), Edit(tmp_path / "new.yaml", None, ""))
    assert [key.grant.models for key in plan.keys] == [[], ["openai/gpt-5*"]]
    assert "outside 'default'" in plan.skipped[0].message


def _places(value):
    for name, inner in enumerate(value) if isinstance(value, list) else value.items():
        yield value, name
        if isinstance(inner, dict | list):
            yield from _places(inner)


@pytest.mark.long
@given(st.data(), st.sampled_from([None, "", "x", "NaN", "-1", "*", "${X}", [], ["x"], [{}], {"x": ["y"]}]))
def test_any_misplaced_value_is_imported_or_refused(tmp_path_factory, data, wrong):
    values = Document(SAMPLE, None).value | {"include": []}
    section, name = data.draw(st.sampled_from(list(_places(values))))
    section[name] = wrong
    path = tmp_path_factory.mktemp("wrong") / "old.yaml"
    path.write_text(json.dumps(values))
    edit = Edit(path.with_name("new.yaml"), None, "")
    try:
        said = repr(make(Order(path, Export(), "acme"), edit))
    except Refusal as refusal:
        said = str(refusal)
    assert "HUSH" not in said + edit.text
