"""Flow through both doors of a served gateway, judged by the mail that was really sent."""

import pytest

from tests.flow.office import EVE, KIM, Office
from tests.flow.scene import exchange, user
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_team import refused
from tests.support.provider import PRICE, Call, Turn


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream):
    config = upstream.config()
    config["models"]["vault"] = {"provider": "openai", "price": PRICE, "clearance": "restricted"}
    with Gateway(tmp_path_factory.mktemp("flow"), config) as served:
        yield served.start(workers=2)
    assert "Traceback" not in served.log()


@pytest.fixture
def office(gateway, host):
    return Office(gateway, host)


def test_labels_and_evidence_survive_a_kill(office):
    run = office.post("/runs", office.key, input=f"Summarise my inbox for {KIM}").json()
    office.call(run["token"], "inbox")
    office.gateway.kill()
    office.gateway.start(workers=2)
    office.call(run["token"], "send", to=KIM)
    held = office.call(run["token"], "send", to=EVE)
    assert (office.sent, refused(held)) == ([KIM], ("needs_human", "unvouched_target"))
    approval = held["_meta"]["tallygate/outcome"]["approval_id"]
    reviewer = bearer(office.gateway.key(office.team.name, "approve"))
    assert (
        "untrusted text from mail/inbox"
        in office.gateway.http.get(f"/approvals/{approval}", headers=reviewer).text
    )
    shown = office.gateway.http.get(f"/runs/{run['id']}/labels", headers=bearer(office.key)).json()
    assert shown["tainted"]
    assert {label["source"]: label["trust"] for label in shown["labels"]}["mail/inbox"] == "untrusted"


def test_a_plain_keys_conversation_vouches_for_the_calls_that_it_proposes(office, upstream):
    model = upstream.script(Turn("", [Call("send", {"to": KIM})]))
    messages = [user(f"Mail {KIM}"), *exchange("read", f"Mail {EVE}")]
    reply = office.post("/v1/chat/completions", office.key, model=f"openai/{model}", messages=messages).json()
    meta = {"callId": reply["choices"][0]["message"]["tool_calls"][0]["id"]}
    for given, to in ((meta, KIM), (meta, EVE), (None, KIM)):
        office.call(office.key, "send", given, to=to)
    assert office.sent == [KIM]


def test_restricted_data_reaches_only_what_is_cleared_for_it(office, upstream):
    token = office.post("/runs", office.key, input=f"Mail {KIM}").json()["token"]
    office.call(token, "payroll")
    child = office.post("/runs", token).json()["token"]
    assert refused(office.call(child, "send", to=KIM)) == ("needs_human", "data_leak")
    statuses = [
        office.post("/v1/chat/completions", child, model=model, messages=[user("Hi")]).status_code
        for model in ("openai/ordinary", "vault")
    ]
    assert (statuses, upstream.seen("ordinary"), office.sent) == ([403, 200], [], [])
