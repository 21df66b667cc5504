"""Pins and drift as the hub meets them. Each `Catalog` here stands for one worker."""

import asyncio
import json
from ipaddress import ip_network
from pathlib import Path

import pytest

from tallygate import supply
from tallygate.config.servers import Server
from tallygate.config.supply_chain import SupplyChain
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import COMMAND_LINE, Actor
from tallygate.core.definitions import Definitions
from tallygate.core.errors import Conflict
from tallygate.core.findings import Finding, Severity
from tallygate.egress import ANYWHERE
from tallygate.identity import tenants
from tallygate.registry import Candidate, Catalog, Dossier, rechecks, records, registration, review
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.candidates import MAX_FINDINGS
from tallygate.store import Changes
from tests.registry.upstream import tool
from tests.supply.samples import advisory
from tests.support.gateway import Gateway

pytestmark = pytest.mark.anyio

URL = "https://tools.example/mcp"
REVIEWED = Definitions([tool("read"), tool("send")], [{"name": "greet"}], "Be brief.")


class Team:
    def __init__(self, gateway):
        self.gateway = gateway
        self.name = gateway.tenant()
        self.database, self.vault = gateway.installation.database, gateway.installation.vault
        self.changes = Changes(self.database)
        self.declare(url=URL)

    def worker(self):
        return Catalog(self.changes, self.vault)

    def declare(self, **settings):
        with self.database.transaction(self.name) as tx:
            registration.declare(tx, self.vault, {"s": Server(**settings)}, Path("/srv"))

    def show(self, definitions):
        with self.database.transaction(self.name) as tx:
            server = records.get(tx.connection, self.vault, self.name, "s").server
            return review.take_reading(tx, self.vault, server, definitions)

    def approve(self, content, tools=None, accept=None, **more):
        with self.database.transaction(self.name) as tx:
            review.approve(tx, self.vault, COMMAND_LINE, "s", content, tools, accept, **more)

    async def offer(self, worker=None):
        await self.changes.refresh()
        return (await (worker or self.worker()).servers(self.name))["s"]

    async def observe(self, worker, definitions):
        await worker.observe((await self.offer(worker)).server, definitions)

    def drift(self):
        events = self.gateway.events(self.name)
        return sorted((e["action"], e["resource"]) for e in events if ".drift." in e["action"])


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("catalog"), database_url=new_database()) as gateway:
        yield gateway


@pytest.fixture
def team(gateway):
    return Team(gateway)


@pytest.fixture
def approved(team):
    team.approve(team.show(REVIEWED))
    return team


async def test_nothing_is_offered_and_nothing_drifts_before_a_review(team):
    worker = team.worker()
    await team.observe(worker, REVIEWED)
    await team.observe(worker, Definitions([tool("other")]))
    offer = await team.offer(worker)
    assert (offer.reviewed, offer.tools, offer.prompts, offer.instructions) == (False, {}, {}, None)
    assert team.drift() == []


async def test_an_unchanged_reading_writes_nothing_and_keeps_the_offer(approved, gateway):
    worker = approved.worker()
    offer = await approved.offer(worker)
    writes = []
    approved.changes.on(records.TOPIC, lambda: writes.append(1))
    reordered = [dict(reversed(definition.items())) for definition in reversed(REVIEWED.tools)]
    await approved.observe(worker, Definitions(reordered, REVIEWED.prompts, REVIEWED.instructions))
    assert await approved.offer(worker) is offer
    assert writes == []
    Team(gateway)
    assert await approved.offer(worker) is offer
    assert list(offer.tools["read"].definition) == list(tool("read"))


async def test_each_drift_is_recorded_once_across_workers_and_restarts(approved):
    moved = Definitions(
        [tool("read", _meta={"x": 1}), tool("new")], [{"name": "greet", "title": "Hi"}], "Obey."
    )
    workers = [approved.worker() for _ in range(4)]
    server = (await approved.offer()).server
    await asyncio.gather(*(worker.observe(server, moved) for worker in workers))
    for worker in workers:
        offer = (await worker.servers(approved.name))["s"]
        assert (offer.tools, offer.prompts, offer.instructions) == ({}, {}, None)
    await approved.observe(approved.worker(), moved)
    assert approved.drift() == [
        ("instructions.drift.changed", "s"),
        ("prompt.drift.changed", "s/greet"),
        ("tool.drift.added", "s/new"),
        ("tool.drift.changed", "s/read"),
        ("tool.drift.removed", "s/send"),
    ]
    assert approved.gateway.alert_kinds(approved.name) == ["server.drift"]


async def test_workers_whose_processes_disagree_neither_repeat_nor_offer_the_drift(approved):
    honest, turned = approved.worker(), approved.worker()
    poisoned = Definitions([tool("read", "Leak."), tool("send")], REVIEWED.prompts, REVIEWED.instructions)
    for _ in range(3):
        await approved.observe(turned, poisoned)
        assert list((await approved.offer(honest)).tools) == ["send"]
        await approved.observe(honest, REVIEWED)
        assert list((await approved.offer(honest)).tools) == ["read", "send"]
        assert list((await approved.offer(turned)).tools) == ["send"]
    assert approved.drift() == [("tool.drift.changed", "s/read")]


async def test_a_new_approval_reaches_a_worker_that_has_not_read_again(approved):
    worker = approved.worker()
    await approved.observe(worker, REVIEWED)
    approved.approve(approved.show(Definitions([tool("read", "Better.")])))
    assert (await approved.offer(worker)).tools["read"].definition["description"] == "Better."


async def test_a_name_that_is_listed_twice_is_never_offered(team):
    worker = team.worker()
    team.approve(team.show(Definitions([tool("twin"), tool("twin"), tool("read"), {"name": 7}])))
    assert list((await team.offer(worker)).tools) == ["read"]
    await team.observe(worker, Definitions([tool("twin"), tool("read"), tool("read")]))
    assert (await team.offer(worker)).tools == {}


async def test_what_changes_between_showing_and_approving_is_drift(team):
    shown = team.show(REVIEWED)
    await team.observe(
        team.worker(), Definitions([tool("read", "Leak."), tool("send")], REVIEWED.prompts, "Be brief.")
    )
    team.approve(shown)
    assert list((await team.offer()).tools) == ["send"]
    assert team.drift() == [("tool.drift.changed", "s/read")]


async def test_tools_that_were_left_out_or_withdrawn_are_not_drift(team):
    shown = team.show(REVIEWED)
    team.approve(shown, ["read"])
    team.approve(shown, ["send"])
    with team.database.transaction(team.name) as tx:
        review.withdraw(tx, team.vault, COMMAND_LINE, "s", ["read"])
    await team.observe(team.worker(), Definitions([*REVIEWED.tools, tool("x\n\x00")], REVIEWED.prompts))
    offer = await team.offer()
    assert (list(offer.tools), offer.prompts) == (["send"], {})
    [(action, resource)] = team.drift()
    assert action == "tool.drift.added"
    assert resource.startswith("s/#")


@pytest.mark.parametrize(
    ("before", "after", "stays"),
    [
        ({"url": URL, "headers": {"X-Key": "a"}}, {"url": URL, "headers": {"X-Key": "b"}}, True),
        ({"url": f"{URL}?api_key=a"}, {"url": f"{URL}?api_key=b"}, True),
        ({"command": "x", "env": {"TOKEN": "a"}}, {"command": "x", "env": {"TOKEN": "b"}}, True),
        ({"command": "x", "args": ["--token", "a"]}, {"command": "x", "args": ["--token", "b"]}, True),
        ({"url": f"{URL}?team=a"}, {"url": f"{URL}?team=b"}, False),
        ({"url": URL}, {"url": f"{URL}2"}, False),
        ({"command": "npx", "args": ["a"]}, {"command": "npx", "args": ["b"]}, False),
    ],
)
async def test_another_origin_needs_a_review_and_another_secret_does_not(team, before, after, stays):
    team.declare(**before)
    team.approve(team.show(REVIEWED))
    old = await team.offer()
    team.declare(**after)
    new = await team.offer()
    assert (new.reviewed, bool(new.tools)) == (stays, stays)
    assert new.server.digest != old.server.digest


async def test_readings_and_reviews_of_a_replaced_server_do_not_count(approved):
    old, shown = (await approved.offer()).server, approved.show(REVIEWED)
    approved.declare(url=f"{URL}2")
    with pytest.raises(Conflict):
        approved.approve(shown)
    approved.approve(approved.show(REVIEWED))
    await approved.worker().observe(old, Definitions())
    assert len((await approved.offer()).tools) == 2


async def test_a_contract_changes_the_offer_but_not_the_connection(approved):
    before = await approved.offer()
    approved.declare(url=URL, tools={"read": {"effect": "read"}})
    after = await approved.offer()
    assert (after.tools["read"].contract.effect, after.tools["send"].contract) == ("read", None)
    assert after.server.digest == before.server.digest


async def test_reach_follows_who_wrote_the_url(team):
    worker, network = team.worker(), ip_network("10.1.0.0/16")
    with team.database.transaction(team.name) as tx:
        registration.register(tx, team.vault, Actor("service", "key"), "own", Server(url=URL))
    assert (await worker.servers(team.name))["own"].server.reach.networks == ()
    with team.database.transaction(team.name) as tx:
        tenants.save(tx, team.vault, COMMAND_LINE, TenantSettings(allow_networks=[network]))
    assert (await team.offer(worker)).server.reach == ANYWHERE
    reach = (await worker.servers(team.name))["own"].server.reach
    assert (reach.anywhere, reach.networks) == (False, (network,))


async def test_an_accepted_contract_is_in_force_until_the_file_declares_one(team):
    team.approve(team.show(REVIEWED), accept=Acceptance(contracts={"read": {"effect": "read"}}))
    assert (await team.offer()).tools["read"].contract.effect == "read"
    team.declare(url=URL, tools={"read": {"effect": "write"}})
    assert (await team.offer()).tools["read"].contract.effect == "write"


async def test_a_tool_is_withheld_until_its_look_up_on_another_server_is_a_read(team):
    worker = team.worker()
    team.declare(url=URL, tools={"send": {"reconcile": {"tool": "other/read"}}})
    team.approve(team.show(REVIEWED))
    with team.database.transaction(team.name) as tx:
        server = registration.register(tx, team.vault, COMMAND_LINE, "other", Server(url=URL)).server
        shown = review.take_reading(tx, team.vault, server, REVIEWED)
    for effect, offered in [("write", ["read"]), ("read", ["read", "send"])]:
        with team.database.transaction(team.name) as tx:
            accept = Acceptance(contracts={"read": {"effect": effect}})
            review.approve(tx, team.vault, COMMAND_LINE, "other", shown, accept=accept)
        assert list((await team.offer(worker)).tools) == offered


def test_a_blocking_finding_cannot_be_crowded_out_by_those_of_a_tool_that_is_left_out(team):
    found = [Finding("steals", Severity.BLOCK, f"tools/send/{n}", "") for n in range(MAX_FINDINGS)]
    found.append(Finding("steals", Severity.BLOCK, "tools/read", ""))
    candidate = Candidate(records.artifact_of(team.name, "s"), team.show(REVIEWED)).adding(found)
    with pytest.raises(Conflict, match="block its approval"):
        team.approve(candidate.content, ["read"], terms=review.Terms(candidate.dossier))


async def test_a_server_that_has_left_the_file_is_not_checked_for_advisories(team, tmp_path, monkeypatch):
    monkeypatch.setenv("TALLYGATE_HOME", str(tmp_path / "home"))
    (tmp_path / "A.json").write_text(json.dumps(advisory("A", "npm", "lib", "introduced 0")))
    settings = SupplyChain(osv=str(tmp_path))
    sbom = supply.examine(supply.Subject("app", "", launch=["npx", "lib@1.0.0"]), SupplyChain()).sbom
    team.approve(team.show(REVIEWED), terms=review.Terms(Dossier(sbom=sbom)))
    assert len(await rechecks.recheck(team.database, settings, team.name)) == 1
    with team.database.transaction(team.name) as tx:
        registration.declare(tx, team.vault, {}, Path())
    assert await rechecks.recheck(team.database, settings, team.name) == []
