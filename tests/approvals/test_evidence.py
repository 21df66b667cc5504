"""A call that must cite published knowledge."""

import pytest

from tests.approvals.store import Store

DOCUMENTS = "/knowledge/documents"
RULES = "Credit is given within 130 days. Gifts are excluded."
OFFICIAL = """@reason("unofficial") forbid (principal, action, resource == Tool::"shop/credit")
unless { context.evidence.source == "rules.md" && context.evidence.quote like "Credit is given*" };"""


@pytest.fixture
def store(gateway, host):
    return Store(gateway, host, {"evidence": "citation"}, OFFICIAL, knowledge={})


def publish(store, source, content=RULES, **terms):
    """Gives a citation of it."""
    params = {"source": source, "publish": True, **terms}
    added = store.admin.send("POST", DOCUMENTS, content=content, params=params).raise_for_status().json()
    return {"passage": f"{added['document']}.{added['version']}.0", "quote": "credit  is GIVEN"}


def search(store):
    store.call("knowledge", "search", query="credit")


def test_a_retrieved_quote_is_shown_to_the_reviewer_and_recorded(store):
    citation = publish(store, "rules.md")
    store.call("knowledge", "read", passages=[citation["passage"]])
    both = [citation, citation | {"quote": "Gifts are excluded"}]
    approved = store.reviewer.ok("POST", f"/approvals/{store.credit(citation=both)['approval_id']}/approve")
    assert {"name": "quote", "value": "Credit is given [...] Gifts are excluded"} in approved["evidence"]
    assert store.credit(citation=both) == {}
    [intent] = [event for event in store.team.events("tool.intent") if event["resource"] == "shop/credit"]
    assert intent["detail"]["cites"] == citation["passage"].removesuffix(".0")


def test_bad_evidence_denies(store):
    official, other = publish(store, "rules.md"), publish(store, "blog.md")
    private = publish(store, "rules.md", owner="ann")
    assert store.credit(citation=official)["reason_codes"] == ["evidence_not_retrieved"]
    search(store)
    for citation, reason in [
        (None, "evidence_missing"),
        ("the rules", "evidence_missing"),
        ([official, {"passage": 1}], "evidence_missing"),
        ([official] * 6, "evidence_missing"),
        (official | {"passage": "doc_1.1.0"}, "evidence_not_retrieved"),
        ([official, official | {"quote": "30 days"}], "evidence_misquoted"),
        ([official, other], "evidence_conflicts"),
        (private, "evidence_private"),
        (other, "unofficial"),
    ]:
        assert store.credit(citation=citation) == {"status": "denied", "reason_codes": [reason]}
    store.start()
    assert store.credit(citation=official)["reason_codes"] == ["evidence_not_retrieved"]


@pytest.mark.parametrize("change", ["deleted", "superseded"])
def test_evidence_is_checked_again_after_the_approval(store, change):
    citation = publish(store, "rules.md")
    search(store)
    store.reviewer.ok("POST", f"/approvals/{store.credit(citation=citation)['approval_id']}/approve")
    if change == "deleted":
        store.admin.send("DELETE", f"{DOCUMENTS}/{citation['passage'].partition('.')[0]}").raise_for_status()
    else:
        publish(store, "rules.md", "Credit is given to nobody.")
    assert (store.credit(citation=citation)["reason_codes"], store.credited()) == (["evidence_withdrawn"], [])
