import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tallygate.core.callers import SYSTEM
from tests.support.admin import Api
from tests.support.gateway import Gateway
from tests.support.provider import Fault, provider
from tests.support.spending import spend
from tests.support.team import Team
from tests.support.waiting import eventually

CONFIG = {"tenants": {"acme": {"monthly_budget": 100}, "lab": {}}}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("reload"), CONFIG, database_url=new_database()) as gateway:
        yield gateway.start()


def budget(gateway):
    return Api(gateway, gateway.key(SYSTEM, "admin")).ok("GET", "/tenants/acme")["monthly_budget"]


def test_a_change_is_applied_without_dropping_a_request(gateway):
    acme, lab = (Api(gateway, gateway.key(name)) for name in ("acme", "lab"))
    done = threading.Event()

    def traffic():
        statuses = set()
        while not done.wait(0.01):
            statuses.add(acme.send("GET", "/usage").status_code)
        return statuses

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(traffic) for _ in range(3)]
        try:
            gateway.write_config({"tenants": {"acme": {"monthly_budget": 200}}})
            eventually(lambda: lab.send("GET", "/usage").status_code == 403)
            assert budget(gateway) == "200"
            gateway.write_config(CONFIG)
            eventually(lambda: lab.send("GET", "/usage").is_success)
        finally:
            done.set()
    assert [caller.result() for caller in callers] == [{200}] * 3


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("tenants:\n  acme: {monthly_budget: 7}\n  lab: {monthly_budget: lots}", "tallygate.yaml:3"),
        ("", "is empty"),
        ({"tenants": {"acme": {"monthly_budget": 7}, "LAB": {}}}, "only by case"),
        ({"currency": "CNY", "tenants": {"acme": {"monthly_budget": 7}}}, "cannot become CNY"),
    ],
)
def test_a_bad_file_changes_nothing(gateway, config, cause):
    def rejections():
        return [event for event in gateway.events(SYSTEM, "config.apply") if event["outcome"] == "denied"]

    spend(gateway, "lab", 1)
    before = len(rejections())
    gateway.write_config(config)
    eventually(lambda: len(rejections()) > before)

    assert cause in gateway.log()
    assert budget(gateway) == "100"
    if "currency" in config:
        assert "was not applied" in gateway.run("registry", "list", "acme").stderr
        assert gateway.cli("tenant", "show", "acme")["monthly_budget"] == "100"
    assert Api(gateway, gateway.key("lab")).ok("GET", "/usage")["currency"] == "USD"


def test_a_call_in_progress_outlives_its_route(tmp_path):
    with (
        provider() as upstream,
        Gateway(tmp_path, upstream.config()) as gateway,
        ThreadPoolExecutor() as pool,
    ):
        team, gate = Team(gateway.start()), threading.Event()
        model = upstream.script(Fault(after=1, gate=gate))
        call = pool.submit(team.post, "chat", model, stream=True)
        try:
            eventually(lambda: upstream.seen(model))
            gateway.write_config({"currency": "USD"})
            eventually(lambda: team.post("chat", "openai/other").status_code == 404)
        finally:
            gate.set()
        assert call.result().text.endswith("data: [DONE]\n\n")
