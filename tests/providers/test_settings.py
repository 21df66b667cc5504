import json
from importlib import metadata

import pytest

from tallygate import config
from tallygate.config import Deployment
from tallygate.config.loader import checked
from tallygate.core.errors import Refusal
from tallygate.models import Routes, problems

PROVIDERS = {
    "openai": {"api": "openai"},
    "anthropic": {"api": "anthropic"},
    "azure": {"api": "azure", "base_url": "https://gateway.example", "entra": {}},
    "bedrock": {"api": "bedrock", "region": "eu-west-1"},
    "vertex": {"api": "vertex", "region": "global", "google": {"project": "acme"}},
    "gemini": {"api": "gemini", "api_key": "fake"},
}


def deployment(**route):
    return checked(Deployment, {"providers": PROVIDERS, "models": {"m": route}})


@pytest.mark.parametrize(
    ("provider", "model", "dollars", "region"),
    [
        ("azure", "gpt-5-mini", 0.25, None),
        ("bedrock", "anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3, "eu-west-1"),
        ("bedrock", "eu.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3, "eu-*"),
        ("bedrock", "global.anthropic.claude-sonnet-4-5-20250929-v1:0", 3, "global"),
        (
            "bedrock",
            "arn:aws:bedrock:eu-west-1:1:inference-profile/global.anthropic.claude-opus-5",
            5,
            "global",
        ),
        ("vertex", "claude-haiku-4-5@20251001", 1, "global"),
        ("gemini", "models/gemini-2.5-flash", 0.3, None),
    ],
)
def test_a_clouds_model_has_its_price_and_its_region(provider, model, dollars, region):
    route = Routes(deployment(provider=provider, model=model)).find("m")
    assert (route.prices().base.input / 10**9, route.region) == (dollars, region)


@pytest.mark.parametrize(
    ("provider", "words"),
    [
        ({"api": "azure", "api_key": "k"}, "'base_url' is missing"),
        ({"api": "azure", "base_url": "https://a.example"}, "no credential"),
        (PROVIDERS["azure"] | {"base_url": "https://a.example/openai/deployments/x"}, "one deployment"),
        (PROVIDERS["azure"] | {"api_key": "k"}, "not both"),
        ({"api": "bedrock"}, "'region' is missing"),
        (PROVIDERS["bedrock"] | {"region": "evil.example/"}, "not allowed"),
        (PROVIDERS["bedrock"] | {"aws": {"access_key_id": "A"}}, "need both"),
        ({"api": "vertex", "region": "global"}, "'google' is missing"),
        ({"api": "openai", "entra": {}}, "only for 'api: azure'"),
    ],
)
def test_a_providers_mistake_is_named(provider, words):
    with pytest.raises(Refusal, match=words):
        checked(Deployment, {"providers": {"p": provider}})


@pytest.mark.parametrize(
    ("deployments", "words"),
    [
        ([], "'provider' is missing"),
        ([{"provider": "openai"}, {"model": "x"}], "deployments.1': 'provider' is missing"),
        ([{"provider": "azur"}], "did you mean 'azure'"),
        ([{"provider": "openai"}, {"provider": "bedrock"}], "another API"),
        ([{"provider": "openai", "weight": 0}], "every weight is 0"),
    ],
)
def test_a_deployments_mistake_is_named(deployments, words):
    with pytest.raises(Refusal, match=words):
        deployment(deployments=deployments)


def test_a_missing_extra_is_a_mistake_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "distributions", lambda name: [])
    (file := tmp_path / "tallygate.yaml").write_text(json.dumps({"providers": PROVIDERS}))
    with pytest.raises(config.ConfigError) as raised:
        config.load(file)
    for problem, extra in zip(raised.value.problems, ("azure", "bedrock", "vertex"), strict=True):
        assert f"'{extra}' extra" in str(problem)


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ({"provider": "anthropic", "price": {"input": 1}}, "no price.output"),
        ({"provider": "openai", "model": "o3", "price": {"input": 1}}, "no price.output"),
        ({"provider": "openai", "model": "Qwen3-8B", "price": {"input": 1}}, "no price.output"),
        ({"provider": "openai", "model": "Qwen3-Embedding-8B", "price": {"input": 1}}, None),
        ({"provider": "openai", "model": "ours", "price": {"input": 1}}, None),
        ({"provider": "azure", "model": "prod"}, "base_model"),
        ({"model": "o3", "deployments": [{"provider": "openai"}, {"provider": "gemini"}]}, "at 'gemini'"),
        ({"provider": "openai", "model": "o3", "allow": ["backround"]}, "did you mean 'background'"),
        ({"provider": "openai", "model": "o3", "allow": ["tools.*"]}, "as tools.TYPE"),
        ({"provider": "openai", "model": "o3", "allow": ["file_id", "speed", "tools.mcp"]}, None),
    ],
)
def test_what_the_check_finds_in_a_route(route, words):
    found = [f"{message} {hint}" for _, message, hint in problems(deployment(**route))]
    assert [words in text for text in found] == ([True] if words else [])
