from tests.isolation.gate import ID, Case

FILE = {"params": {"source": "refunds.md", "publish": "true"}, "content": "Refunds take five days."}
PASSAGE = f"{ID}.1.0"


def a_document(owner):
    return owner.ok("POST", "/knowledge/documents", **FILE)["document"]


def a_draft(owner):
    return owner.ok("POST", "/knowledge/documents", **FILE | {"params": {"source": "refunds.md"}})["document"]


def a_snapshot(owner):
    return owner.ok("POST", "/knowledge/snapshots", {})["id"]


DOCUMENT, SNAPSHOT = "/knowledge/documents/{document_id}", "/knowledge/snapshots/{snapshot_id}"

CASES = [
    Case(
        "POST /knowledge/documents",
        "admin",
        a_document,
        FILE,
        plain=("upload",),
    ),
    Case("GET /knowledge/documents", "admin", a_document),
    Case(f"GET {DOCUMENT}", "admin", a_document),
    Case(f"PATCH {DOCUMENT}", "admin", a_document, {"json": {"users": ["ann"]}}),
    Case(f"DELETE {DOCUMENT}", "admin", a_document),
    Case(
        f"GET {DOCUMENT}/versions/{{number}}",
        "approve",
        a_draft,
        path=f"/knowledge/documents/{ID}/versions/1",
    ),
    Case(f"POST {DOCUMENT}/publish", "approve", a_document, {"json": {"version": 1}}),
    Case(f"POST {DOCUMENT}/withdraw", "admin", a_document),
    Case("POST /knowledge/search", "admin", a_document, {"json": {"query": "refund"}}),
    Case("POST /knowledge/filter", "admin", a_document, {"json": {"passages": [PASSAGE]}}),
    Case("POST /knowledge/check-quote", "admin", a_document, {"json": {"passage": PASSAGE, "quote": "five"}}),
    Case("POST /knowledge/snapshots", "admin", request={"json": {}}),
    Case("GET /knowledge/snapshots", "admin", a_snapshot),
    Case(f"POST {SNAPSHOT}/rollback", "admin", a_snapshot),
    Case(f"DELETE {SNAPSHOT}", "admin", a_snapshot),
]
