"""What is deleted leaves the runs that had read it."""

import json

import pytest
from sqlalchemy import select

from tallygate.runtime import excerpts
from tallygate.runtime.events import Result
from tallygate.store import Payloads
from tallygate.store.tables import payloads
from tests.runtime.shop import DONE, Shop, look
from tests.support.admin import Api
from tests.support.gateway import Gateway
from tests.support.provider import Call, Turn

pytestmark = pytest.mark.long

GONE, STAYS = "Refunds take eleven quokka days.", "Refunds need a wombat receipt."
SEARCH = Turn("", [Call("knowledge__search", {"query": "refunds"})])


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream, new_database):
    folder = tmp_path_factory.mktemp("deletion")
    with Gateway(folder, upstream.config(), database_url=new_database()) as served:
        yield served.start()
    assert "Traceback" not in served.log()


class Office(Shop):
    def __init__(self, gateway, host, upstream, *turns, **options):
        areas, tools = {"knowledge": {}, "memory": {}}, ["knowledge", "memory", "bank"]
        super().__init__(gateway, host, upstream, turns, tenant=areas, tools=tools, **options)
        self.keeper = Api(gateway, gateway.key(self.team.name, "admin", "approve"))

    def add(self, source, text, **terms):
        terms = {"source": source, "publish": True, **terms}
        return self.keeper.send("POST", "/knowledge/documents", content=text, params=terms).json()["document"]

    def told(self, run):
        """All that the API shows of the run, and what its model is sent when it goes on."""
        self.post(f"/runs/{run}/continue", input="And now?").raise_for_status()
        view = self.reaches(run, "completed")
        return [json.dumps(part) for part in (view, self.events(run), self.requests[-1])]

    def stored(self):
        installation, tenant = self.gateway.installation, self.team.name
        store = Payloads(installation.database, installation.vault)
        with installation.database.connect() as connection:
            ids = connection.scalars(select(payloads.c.id).where(payloads.c.tenant == tenant)).all()
            return b"".join(store.get_many(connection, tenant, ids).values()).decode()


@pytest.mark.parametrize("way", ["api", "command", "source", "owner"])
def test_a_deleted_document_leaves_events_conversation_and_store(gateway, host, upstream, way):
    office = Office(gateway, host, upstream, SEARCH, DONE)
    document = office.add("gone.txt", GONE, owner="bob", users="*")
    office.add("stays.txt", STAYS)
    office.reaches(run := office.start(), "completed")
    first = office.requests[-1]["messages"][-1]
    assert all(GONE in part for part in (*office.told(run), office.stored()))
    assert first in office.requests[-1]["messages"]

    tenant = office.team.name
    {
        "api": lambda: office.keeper.send("DELETE", f"/knowledge/documents/{document}").raise_for_status(),
        "command": lambda: gateway.cli("knowledge", "delete", tenant, document, "--yes"),
        "source": lambda: gateway.cli("erase", tenant, "--source", "gone*", "--yes"),
        "owner": lambda: gateway.cli("erase", tenant, "--user", "bob", "--yes"),
    }[way]()

    for part in (*office.told(run), office.stored()):
        assert "quokka" not in part
        assert STAYS in part
        assert "This has been deleted." in part


def test_a_run_in_progress_does_not_send_it_again(gateway, host, upstream):
    office = Office(gateway, host, upstream, SEARCH, look(), DONE)
    document = office.add("gone.txt", GONE)

    class DeletingOnRead(dict):
        def get(self, name):
            office.keeper.send("DELETE", f"/knowledge/documents/{document}").raise_for_status()
            return self[name]

    office.orders = DeletingOnRead(office.orders)
    office.reaches(office.start(), "completed")
    assert [GONE in json.dumps(request) for request in office.requests] == [False, True, False]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_deleted_note_leaves_the_call_that_wrote_it_and_those_that_recalled_it(
    gateway, host, upstream, api
):
    writing = Turn("", [Call("memory__remember", {"text": text}) for text in ("", STAYS, GONE)])
    office = Office(gateway, host, upstream, writing, Turn("", [Call("memory__recall", {})]), DONE, api=api)
    view = office.reaches(run := office.start(), "completed")
    office.post(f"/runs/{run}/takeover").raise_for_status()
    assert all(part.count(GONE) == 2 for part in office.told(run))

    gateway.cli("memory", "delete", office.team.name, json.loads(view["tool_log"][2]["result"])["id"])

    for part in office.told(run):
        assert "quokka" not in part
        assert part.count(STAYS) == 2


def test_a_result_that_was_shortened_goes_as_a_whole():
    text = '{"results":[{"id":"doc_1.1.0","text":"one"},{"id":"doc_2.1.0","text":"tw'
    result = Result("call", "knowledge/search", "ok", text)
    bare, [excerpt] = excerpts.cut(result)
    assert (bare.text, excerpt.origins) == (excerpts.REMOVED, {"doc_1", "doc_2"})
    assert excerpts.restored(bare, {excerpt.place: excerpt.text}) == result
