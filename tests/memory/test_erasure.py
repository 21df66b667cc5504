"""Erasure reaches the other areas too."""

from tests.memory.team import MemoryTeam
from tests.runtime.shop import DONE, Shop
from tests.support.admin import Api


def test_documents_go_with_their_owner_or_source(gateway):
    admin = MemoryTeam(gateway, knowledge={}).admin()
    for upload in ({"source": "cv.txt", "owner": "ann"}, {"source": "wiki/a.txt"}, {"source": "faq.txt"}):
        admin.ok("POST", "/knowledge/documents", params=upload, content=f"About {upload['source']}")

    for subject in ({"user": "ann"}, {"source": "wiki/*"}):
        assert admin.ok("POST", "/erasures", subject)["erased"]["documents"] == 1
    assert [document["source"] for document in admin.ok("GET", "/knowledge/documents")["items"]] == [
        "faq.txt"
    ]


def test_hosted_conversations_go_with_their_run_or_user(gateway, host, upstream):
    shop = Shop(gateway, host, upstream, [DONE, DONE])
    runs = [shop.start(), shop.start()]
    for run in runs:
        assert "Refunded." in shop.stream(run).text
    admin = Api(gateway, gateway.key(shop.team.name, "admin"))

    for run, subject in zip(runs, ({"run": runs[0]}, {"user": "ann"}), strict=True):
        assert admin.ok("POST", "/erasures", subject)["erased"]["conversations"] == 1
        assert "Refunded." not in shop.stream(run).text
