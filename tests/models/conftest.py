import pytest

from tests.support.gateway import Gateway
from tests.support.loopback import closed_port
from tests.support.provider import PRICE
from tests.support.team import Team


def add_spread_routes(config):
    """`spread/NAME` leads to the models NAME-eu and NAME-us, and `vetted/NAME` lists who may answer."""
    for api in ("openai", "anthropic"):
        for region in ("eu", "us"):
            config["providers"][f"{api}-{region}"] = config["providers"][api] | {"region": f"{region}-1"}
        eu, us = ({"provider": f"{api}-{region}", "model": f"*-{region}"} for region in ("eu", "us"))
        dear = {"price": {"input": 10, "output": 20}}
        config["models"] |= {
            f"{api}-spread/*": {"price": PRICE, "deployments": [eu | {"weight": 3}, us | dear]},
            f"{api}-standby/*": {
                "price": PRICE,
                "cooldown": 1,
                "deployments": [eu, us | dear | {"weight": 0, "clearance": "restricted"}],
                "fallbacks": [f"{api}-spare"],
            },
            f"{api}-vetted/*": config["models"][f"{api}/*"] | {"answers_as": ["good", "good-2*"]},
        }


@pytest.fixture(scope="package")
def gateway(tmp_path_factory, upstream):
    config = upstream.config()
    for api in ("openai", "anthropic"):
        config["providers"][f"{api}-spare"] = config["providers"][api] | {"api_key": "sk-fake-spare-key"}
        config["providers"][f"{api}-down"] = {"api": api, "base_url": f"http://127.0.0.1:{closed_port()}"}
        usual = {"provider": api, "model": "*", "price": PRICE}
        config["models"] |= {
            f"{api}-spare": usual
            | {"provider": f"{api}-spare", "model": "spare", "price": {"input": 3, "output": 4}},
            f"{api}-first/*": usual | {"fallbacks": [f"{api}-spare"]},
            f"{api}-down": usual
            | {"provider": f"{api}-down", "model": "down", "fallbacks": [f"{api}-spare"]},
            f"{api}-bundled/*": {"provider": api, "model": "*"},
        }
    opus = {"input": 5, "cache_write": 6.25, "cache_read": 0.5, "output": 25}
    config["models"] |= {
        "impatient/*": config["models"]["openai-first/*"] | {"timeout": 1},
        "opus/*": {"provider": "anthropic", "model": "*", "price": opus},
        "cached/*": {"provider": "openai", "model": "*", "price": opus},
        "lenient/*": {"provider": "openai", "model": "*", "price": PRICE, "allow": ["background"]},
    }
    add_spread_routes(config)
    with Gateway(tmp_path_factory.mktemp("models"), config) as served:
        yield served.start()


@pytest.fixture
def team(gateway):
    return Team(gateway)
