import json
from pathlib import Path

import pytest
from aiohttp import web

from tallygate.cli.knowledge_add import _sources
from tests.knowledge.library import DOCUMENTS, Library
from tests.support.gateway import Gateway
from tests.support.loopback import serving

MEANINGS = (("refund", "money back"), ("parcel", "delivery"))


@pytest.fixture(scope="module")
def embedded():
    return []


@pytest.fixture(scope="module")
def served(tmp_path_factory, embedded):
    async def embeddings(request):
        texts = (await request.json())["input"]
        embedded.extend(texts)
        vectors = ([sum(word in text for word in meaning) for meaning in MEANINGS] for text in texts)
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return web.json_response({"data": data, "usage": {"prompt_tokens": 10}})

    app = web.Application()
    app.router.add_post("/embeddings", embeddings)
    with serving(app) as url:
        config = {
            "providers": {"own": {"api": "openai", "base_url": url, "api_key": "fake"}},
            "models": {"vectors": {"provider": "own", "price": {"input": 1, "output": 0}}},
        }
        with Gateway(tmp_path_factory.mktemp("knowledge"), config) as gateway:
            yield gateway.start()


def test_a_folder_is_added_file_by_file(served, tmp_path):
    library, folder = Library(served), tmp_path / "handbook"
    folder.mkdir()
    (folder / "a.txt").write_bytes("café".encode("cp1252"))
    (folder / "b.md").write_text("Refunds take five days.\x1b[2J")
    (folder / ".env").write_text("refunds")
    done = served.run("knowledge", "add", library.name, folder, "--json")
    refused, added = json.loads(done.stdout)["items"]
    assert (done.returncode, refused["error"]["code"], added["state"]) == (1, "unreadable", "draft")
    assert "[2/2] handbook/b.md: draft" in done.stderr
    served.cli("knowledge", "publish", library.name, added["document"])
    shown = served.run("knowledge", "search", library.name, "refund").stdout
    assert "Refunds take five days." in shown
    assert "\x1b" not in shown


def test_meaning_is_metered_filtered_and_forgotten(served, embedded):
    library = Library(served, {"embeddings": {"model": "vectors"}})
    refunds = library.add("a.txt", "A refund takes five days.")
    library.add("b.txt", "A parcel takes two.")
    library.add("c.txt", "Her refund.", owner="ann")
    library.add("d.txt", "The secret refund.", data_class="restricted")
    library.add("b.txt", "A parcel takes two.")
    assert len(embedded) == len(served.events(library.name, "model.call")) == 3
    assert library.sources("money back") == ["a.txt"]
    library.ok("DELETE", f"{DOCUMENTS}/{refunds['document']}")
    assert library.sources("money back") == []
    found = served.cli("knowledge", "search", library.name, "money back", "--user", "ann")["results"]
    assert [hit["source"] for hit in found] == ["c.txt"]


def test_a_file_has_one_source_by_any_relative_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hb/hr").mkdir(parents=True)
    Path("hb/hr/a.md").write_text("Leave")
    for path in (".", "hb/", "./hb/hr", "hb/hr/a.md"):
        assert list(_sources([Path(path)], None)) == ["hb/hr/a.md"]


def test_a_far_date_is_called_out_of_range(served):
    assert "out of range" in Library(served).upload("a.txt", "words", effective_until="9999-12-31").text
