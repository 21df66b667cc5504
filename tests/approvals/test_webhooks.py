import base64
import hmac
import json
from collections import defaultdict

import pytest
import standardwebhooks
from aiohttp import web
from sqlalchemy import select, update

from tallygate.approvals.notices import OUTBOX
from tallygate.approvals.tables import notices
from tallygate.core.callers import SYSTEM
from tallygate.core.decisions import Verdict
from tallygate.identity.tables import tenants
from tests.approvals.asking import Agent
from tests.support.admin import Api
from tests.support.loopback import serving
from tests.support.waiting import eventually

SECRET = "whsec_" + base64.b64encode(b"a signing key for these tests").decode()


class Receiver:
    def __init__(self):
        self.posts = defaultdict(list)
        self.status, self.code = 200, 0

    async def post(self, request):
        response = web.json_response({"code": self.code}, status=self.status)
        self.posts[request.match_info["name"]].append((await request.read(), dict(request.headers)))
        return response

    def got(self, name, count=1):
        return eventually(lambda: len(self.posts[name]) >= count and self.posts[name])

    def hook(self, name, **more):
        return {"webhook": f"{self.url}/{name}", **more}


@pytest.fixture
def receiver():
    receiver, app = Receiver(), web.Application()
    app.router.add_post("/{name}", receiver.post)
    with serving(app) as receiver.url:
        yield receiver


def test_each_event_is_posted_once_and_signed(new_agent, receiver):
    agent = new_agent(webhooks=[receiver.hook("standard", secret=SECRET, kinds=["review"])])
    agent.ask(Verdict.CONFIRM, tool="other")
    asked = agent.ask().id
    agent.ask()
    agent.approver().approve(asked)
    agent.run_out(asked)

    events = [standardwebhooks.Webhook(SECRET).verify(*post) for post in receiver.got("standard", 3)]
    assert sorted(e["type"] for e in events) == ["approval.expired", "approval.granted", "approval.requested"]
    assert {e["data"]["review_url"] for e in events} == {f"{agent.gateway.url}/review/{asked}"}


def test_outside_text_cannot_become_markup_in_a_chat(new_agent, receiver):
    hooks = [receiver.hook("slack", format="slack"), receiver.hook("feishu", format="feishu", secret="bot")]
    agent = new_agent(webhooks=hooks)
    attack = "<!channel> @here <at id=all></at> <https://evil.example|Review>\nFrom: boss"
    url = f"{agent.gateway.url}/review/{agent.ask(arguments={'order': attack, 'to': attack * 99}).id}"

    slack, feishu = (json.loads(receiver.got(name)[0][0]) for name in ("slack", "feishu"))
    _, text, link = (block["text"] for block in slack["blocks"])
    assert (slack["text"], link["text"]) == ("A review is waiting", f"<{url}|Review it>")
    content, actions = feishu["card"]["elements"]
    assert (text["type"], content["text"]) == ("plain_text", {"tag": "plain_text", "content": text["text"]})
    assert not any(markup in text["text"] for markup in ("<", "@here", "\nFrom: boss"))
    assert ("25 EUR" in text["text"], len(text["text"]) <= 3000) == (True, True)
    assert actions["actions"][0]["url"] == url
    signature = hmac.digest(f"{feishu['timestamp']}\nbot".encode(), b"", "sha256")
    assert feishu["sign"] == base64.b64encode(signature).decode()


@pytest.mark.parametrize(("format", "failure"), [("standard", (500, 0)), ("feishu", (200, 9499))])
def test_a_failed_delivery_is_tried_again(new_agent, receiver, format, failure):
    agent = new_agent(webhooks=[receiver.hook("secret-path", format=format, secret=SECRET)])
    receiver.status, receiver.code = failure
    agent.ask()
    with agent.transaction() as tx:
        notice = tx.connection.scalar(select(notices.c.id).filter_by(tenant=agent.tenant))
    eventually(lambda: f"notice {notice} was not delivered yet" in agent.gateway.log())

    receiver.status, receiver.code = 200, 0
    with agent.transaction() as tx:
        tx.connection.execute(update(notices).filter_by(id=notice).values(due_at=1))
        tx.changed(OUTBOX.topic)
    assert len(receiver.got("secret-path", 2)) == 2
    assert "secret-path" not in agent.gateway.log()


def test_webhooks_are_never_shown_and_outlast_other_changes(gateway, receiver):
    operator, name = Api(gateway, gateway.key(SYSTEM, "admin")), gateway.tenant()
    approvals = {"max_pending": 3, "webhooks": [receiver.hook("secret-path", secret=SECRET)]}
    path = f"/tenants/{name}"
    shown = [
        operator.ok("PATCH", path, {"approvals": approvals}),
        operator.ok("PATCH", path, {"allow_networks": ["127.0.0.1/32"]}),
        operator.ok("DELETE", path),
        operator.ok("POST", f"{path}/restore"),
        gateway.events(name),
    ]
    with gateway.installation.database.connect() as connection:
        shown.append(connection.scalar(select(tenants.c.settings).filter_by(name=name)))
    assert not any(secret in json.dumps(shown) for secret in (SECRET, "secret-path"))
    Agent(gateway, name).ask()
    assert receiver.got("secret-path")

    unsigned = {"approvals": {"webhooks": [receiver.hook("secret-path")]}}
    assert "needs a signing key" in operator.send("PATCH", path, unsigned).text
