import pytest

from tests.browser.agent import Agent, browser_env
from tests.browser.shop import Site
from tests.support.gateway import Gateway
from tests.support.loopback import serving
from tests.support.mcp_team import refused
from tests.support.waiting import eventually
from tests.support.workers import client_for_each_worker


@pytest.mark.long
def test_a_call_that_reaches_another_worker_never_acts_on_an_older_page(tmp_path):
    with (
        Gateway(tmp_path, {}, env=browser_env()) as gateway,
        client_for_each_worker(gateway.start(workers=2), 2) as (here, there),
        serving((site := Site()).app) as site.url,
    ):
        agent = Agent(gateway, site)
        for opening, other in ((here, there), (there, here)):
            agent.wire.http = opening
            agent.do("navigate", url=f"{site.url}/prices")
            agent.do("snapshot")
            agent.wire.http = other
            result = agent.call("snapshot")
            assert refused(result)[1] == "no_page"
            assert "another replica" in result["content"][0]["text"]


@pytest.mark.long
def test_a_browser_that_a_reload_adds_to_several_workers_is_warned_of(tmp_path):
    with Gateway(tmp_path, {"tenants": {"acme": {}}}) as gateway:
        gateway.start(workers=2)
        assert "has a browser" not in gateway.log()
        gateway.write_config({"tenants": {"acme": {"browser": {"domains": ["shop.test"]}}}})
        eventually(lambda: "the tenant 'acme' has a browser" in gateway.log())
