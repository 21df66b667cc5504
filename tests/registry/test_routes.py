"""A model route's versions, through the registry of a gateway with two workers."""

import json

import pytest

from tallygate import config
from tallygate.app.apply import apply
from tallygate.core.callers import SYSTEM
from tallygate.registry import route_versions
from tests.support.commands import Commands
from tests.support.gateway import Gateway, bearer
from tests.support.provider import PRICE, Fault, Turn, provider
from tests.support.waiting import eventually

pytestmark = pytest.mark.long

FAST = f"{SYSTEM}/model_route/fast"
#: Each on a new connection, so that both workers answer some.
TRIES = 6


class Site:
    def __init__(self, gateway, first, second):
        self.gateway, self.first, self.second = gateway, first, second
        first.respond, second.respond = (lambda _: Turn("first")), (lambda _: Turn("second"))

    def write(self, at, key="sk-first-key", registry=None, more=None, **route):
        providers = {"main": {"api": "openai", "base_url": f"{at.url}/v1", "api_key": key}}
        models = {"fast": {"provider": "main", "model": "m", "price": PRICE, **route}, **(more or {})}
        self.gateway.write_config({"providers": providers, "models": models, "registry": registry or {}})

    def start(self):
        self.gateway.start(workers=2)
        tenant = self.gateway.tenant()
        self.ann, self.bob = self.gateway.new_key(tenant), self.gateway.new_key(tenant)

    def ask(self, key, model="fast"):
        body = {"model": model, "messages": [{"role": "user", "content": "Hi"}]}
        headers = bearer(key.key) | {"connection": "close"}
        reply = self.gateway.http.post("/v1/chat/completions", json=body, headers=headers).json()
        return reply["error"].get("code") if "error" in reply else reply["choices"][0]["message"]["content"]

    def gets(self, key, answer, model="fast"):
        eventually(lambda: self.ask(key, model) == answer)
        eventually(lambda: {self.ask(key, model) for _ in range(TRIES)} == {answer})

    def listed(self, key):
        return [
            one["id"] for one in self.gateway.http.get("/v1/models", headers=bearer(key.key)).json()["data"]
        ]

    def registry(self, verb, *options, which=FAST):
        operator = Commands(self.gateway.folder, database_url=self.gateway.database_url)
        return operator.cli("registry", verb, which, *options)

    def waits(self):
        eventually(lambda: self.registry("show")["artifact"]["waiting"])


@pytest.fixture
def site(tmp_path):
    with provider() as first, provider() as second, Gateway(tmp_path) as gateway:
        yield Site(gateway, first, second)


def keys_seen(upstream):
    return {seen.headers["authorization"].removeprefix("Bearer ") for seen in upstream.requests}


def test_an_edit_counts_at_once_and_a_rollback_outlasts_a_restart(site):
    site.write(site.first)
    site.start()
    site.write(site.first, "sk-rotated-key")
    eventually(lambda: site.ask(site.ann) and "sk-rotated-key" in keys_seen(site.first))
    site.write(site.second, "sk-second-key")
    site.gets(site.ann, "second")
    assert [one["version"] for one in site.registry("history")["items"]] == [2, 1]
    site.first.requests.clear()
    site.registry("rollback")
    site.gets(site.ann, "first")
    site.gateway.stop()
    site.gateway.start()
    assert site.ask(site.ann) == "first"
    assert (keys_seen(site.first), keys_seen(site.second)) == ({"sk-rotated-key"}, {"sk-second-key"})
    site.registry("withdraw")
    site.gets(site.ann, "model_withheld")
    assert site.listed(site.ann) == []
    site.registry("approve", "--version", 2, "--yes")
    site.gets(site.ann, "second")
    records = [site.registry("show", "--version", n) for n in (1, 2)] + site.gateway.events(SYSTEM)
    assert "-key" not in json.dumps(records)


def test_a_change_waits_then_is_tried_and_promoted(tmp_path, new_database):
    with provider() as first, provider() as second, Gateway(tmp_path, database_url=new_database()) as gateway:
        site, review = Site(gateway, first, second), {"review_routes": True}
        site.write(first, registry=review)
        # Before any `serve`.
        assert site.registry("approve", "--yes")["status"] == "approved"
        site.start()
        site.write(second, "sk-second-key", review, clearance="restricted")
        site.waits()
        shown = site.registry("show")
        assert shown["stages"] == ["manifest", "static_scan", "update"]
        wider = {one["place"] for one in shown["findings"] if one["rule"] == "permissions_widened"}
        assert wider == {"host", "clearance"}
        site.gets(site.ann, "first")
        assert second.requests == []
        site.registry("canary", "--key", site.ann.id, "--yes")
        site.gets(site.ann, "second")
        site.gets(site.bob, "first")
        assert site.registry("show")["uses"] > TRIES
        site.registry("promote")
        site.gets(site.bob, "second")
        assert (keys_seen(first), keys_seen(second)) == ({"sk-first-key"}, {"sk-second-key"})


def test_a_canary_that_fails_or_drifts_is_rolled_back_and_drift_can_hold(site):
    strict = {"review_routes": True, "on_drift": "hold"}
    site.write(site.first, registry=strict)
    site.registry("approve", "--yes")
    site.start()
    site.write(site.second, registry=strict, answers_as=["m"])
    site.waits()
    for cause, answer in (("errors", Fault(status=500)), ("drift", Turn(model="another"))):
        site.second.respond = lambda _, answer=answer: answer
        site.registry("canary", "--version", 2, "--percent", 100, "--min-uses", 5, "--yes")
        eventually(lambda: site.ask(site.ann) != "first")
        site.gets(site.ann, "first")
        assert site.gateway.events(SYSTEM, "model_route.rollback")[-1]["detail"]["cause"] == cause
    site.first.respond = lambda _: Turn("first", model="another")
    site.gets(site.ann, "model_withheld")
    assert site.registry("show")["artifact"]["status"] == "held"
    site.registry("approve", "--version", 1, "--yes")
    site.gets(site.ann, "first")


def test_a_new_route_takes_nothing_from_a_wildcard_until_it_is_approved(site):
    review, wild = {"review_routes": True}, {"provider": "main", "model": "wild", "price": PRICE}
    site.first.script(Turn("wild"), model="wild")
    site.write(site.first, registry=review, more={"f*": wild, "slow": wild})
    site.registry("approve", "--yes", which=f"{SYSTEM}/model_route/f*")
    site.start()
    assert (site.ask(site.ann), site.ask(site.ann, "slow")) == ("wild", "model_withheld")
    site.registry("canary", "--key", site.ann.id, "--yes")
    site.gets(site.ann, "first")
    assert (site.ask(site.bob), site.listed(site.ann), site.listed(site.bob)) == ("wild", ["fast"], [])
    site.write(site.first, manifest={"expires": "2020-01-01"}, more={"f*": wild})
    site.gets(site.bob, "model_withheld")


def test_a_route_that_is_put_back_is_new_unless_a_person_withdrew_it(site):
    review, wild = {"review_routes": True}, {"provider": "main", "model": "wild", "price": PRICE}
    both, slow = {"s*": wild, "slow": wild | {"model": "m"}}, f"{SYSTEM}/model_route/slow"
    site.first.script(Turn("wild"), model="wild")
    for more, registry in ((both, {}), ({"s*": wild}, review), (both, review)):
        site.write(site.first, registry=registry, more=more)
        apply(site.gateway.installation, config.load(file := site.gateway.folder / "tallygate.yaml"), file)
    site.start()
    assert site.registry("show", which=slow)["artifact"]["waiting"]
    assert site.ask(site.ann, "slow") == "wild"
    site.registry("approve", "--yes", which=slow)
    site.gets(site.ann, "first", "slow")
    site.registry("withdraw", which=slow)
    site.gets(site.ann, "model_withheld", "slow")


def test_a_switch_reaches_a_model_that_only_the_approved_version_names(site):
    site.write(site.first)
    site.start()
    site.write(site.first, registry={"review_routes": True}, model="newer")
    site.waits()
    site.gateway.cli("stop", "model", "m", "--all", "--reason", "a drill")
    eventually(lambda: site.ask(site.ann) != "first")


def test_a_provider_that_left_the_file_long_ago_is_forgotten(site):
    site.write(site.first)
    site.registry("show")
    for number in range(route_versions.KEPT_VERSIONS):
        site.write(site.second, "sk-second-key", timeout=number + 1)
        site.registry("show")
    refused = site.gateway.run("registry", "approve", FAST, "--version", 1, "--yes")
    assert refused.returncode == 1 and "no longer kept" in refused.stderr
    with site.gateway.installation.database.connect() as connection:
        kept = route_versions.kept_providers(connection, site.gateway.installation.vault)
    assert [one.api_key for one in kept.values()] == ["sk-second-key"]


def test_a_command_without_the_files_variables_works_on_what_is_recorded(site):
    site.write(site.first)
    site.registry("show")
    site.write(site.second, "${UNSET_KEY}")
    assert site.registry("show")["version"] == 1
