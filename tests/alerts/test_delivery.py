import asyncio
import base64
from collections import defaultdict
from types import SimpleNamespace

import pytest
import standardwebhooks
from aiohttp import web
from sqlalchemy import select, update

from tallygate.alerts import Courier, Outbox, raise_alert, retention
from tallygate.alerts.courier import RETRY_SECONDS
from tallygate.alerts.outbox import TOPIC
from tallygate.alerts.tables import alerts
from tallygate.core import clock
from tests.support.gateway import Gateway
from tests.support.loopback import serving
from tests.support.waiting import eventually

SECRET = "whsec_" + base64.b64encode(b"a signing key for these tests").decode()


class Receiver:
    def __init__(self):
        self.posts = defaultdict(list)
        self.failing = set()

    async def post(self, request):
        tenant = (await request.json())["data"]["tenant"]
        status = 500 if tenant in self.failing else 204
        self.posts[tenant].append((await request.read(), dict(request.headers)))
        return web.Response(status=status)


@pytest.fixture(scope="module")
def receiver():
    return Receiver()


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database, receiver):
    app = web.Application()
    app.router.add_post("/hook", receiver.post)
    with serving(app) as url:
        config = {"alerts": {"webhook": f"{url}/hook", "secret": SECRET}}
        with Gateway(tmp_path_factory.mktemp("alerts"), config, database_url=new_database()) as gateway:
            yield gateway.start(workers=2)


def alert(gateway, tenant, message="something happened", occasion=None):
    with gateway.installation.database.transaction(tenant) as tx:
        raise_alert(tx, "test", message, occasion=occasion)


def waiting(gateway, tenant):
    with gateway.installation.database.connect() as connection:
        return connection.scalars(
            select(alerts.c.id).filter_by(tenant=tenant).where(alerts.c.due_at > 0)
        ).all()


def skip_the_wait(gateway, tenant):
    with gateway.installation.database.transaction(tenant) as tx:
        tx.connection.execute(update(alerts).filter_by(tenant=tenant).values(due_at=1))
        tx.changed(TOPIC)


def test_an_alert_is_logged_and_posted_once_with_a_good_signature(gateway, receiver):
    tenant = gateway.tenant()
    for _ in range(2):
        alert(gateway, tenant, "预算 is low", occasion="this month")
    eventually(lambda: not waiting(gateway, tenant))

    [(body, headers)] = receiver.posts[tenant]
    event = standardwebhooks.Webhook(SECRET).verify(body, headers)
    assert (event["type"], event["data"]["message"]) == ("test", "预算 is low")
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(SECRET).verify(body + b" ", headers)
    assert gateway.log().count(f"alert test for {tenant}: 预算 is low") == 1
    assert gateway.cli("alerts", "--tenant", tenant)["items"] == [event["data"]]


def test_a_failed_delivery_is_tried_again_under_the_same_id(gateway, receiver):
    tenant = gateway.tenant()
    receiver.failing.add(tenant)
    alert(gateway, tenant)
    eventually(lambda: receiver.posts[tenant])
    [pending] = waiting(gateway, tenant)

    receiver.failing.remove(tenant)
    skip_the_wait(gateway, tenant)
    eventually(lambda: not waiting(gateway, tenant))

    assert [headers["webhook-id"] for _, headers in receiver.posts[tenant]] == [pending] * 2
    assert gateway.log().count(f"alert test for {tenant}") == 1


def test_delivery_is_given_up_after_the_last_retry(gateway, receiver):
    tenant = gateway.tenant()
    receiver.failing.add(tenant)
    alert(gateway, tenant)
    for attempt in range(len(RETRY_SECONDS)):
        eventually(lambda attempt=attempt: len(receiver.posts[tenant]) > attempt)
        [pending] = waiting(gateway, tenant)
        skip_the_wait(gateway, tenant)

    eventually(lambda: f"alert {pending} was not delivered: " in gateway.log())
    assert (len(receiver.posts[tenant]), waiting(gateway, tenant)) == (len(RETRY_SECONDS) + 1, [])
    assert SECRET not in gateway.log()


@pytest.mark.anyio
async def test_a_receiver_that_hangs_holds_up_no_other_tenant(tmp_path):
    async def send(row):
        if row.tenant == stuck:
            await asyncio.Event().wait()
        delivered.set()

    with Gateway(tmp_path) as unserved:
        stuck, other, delivered = unserved.tenant(), unserved.tenant(), asyncio.Event()
        with unserved.installation.database.transaction(stuck) as tx:
            for _ in range(120):
                raise_alert(tx, "test", "one of a backlog")
        alert(unserved, other)
        changes = SimpleNamespace(database=unserved.installation.database, on=lambda _topic, wake: wake())
        running = asyncio.create_task(Courier(changes, Outbox("alert", alerts, TOPIC), send).run())
        try:
            await asyncio.wait_for(delivered.wait(), 20)
        finally:
            running.cancel()
            await asyncio.wait([running])
        assert len(waiting(unserved, stuck)) == 120


def test_only_an_alert_that_was_acknowledged_long_ago_is_deleted(gateway):
    tenant, database = gateway.tenant(), gateway.installation.database
    own, long_ago = alerts.c.tenant == tenant, clock.now() - retention.KEPT_FOR
    for message, acknowledged in {"old": long_ago, "recent": long_ago + clock.DAY, "open": None}.items():
        alert(gateway, tenant, message)
        with database.transaction(tenant) as tx:
            aged = update(alerts).values(time=long_ago, acknowledged_at=acknowledged)
            tx.connection.execute(aged.where(own, alerts.c.message == message))
    asyncio.run(retention.sweep(database))
    with database.connect() as connection:
        assert set(connection.scalars(select(alerts.c.message).where(own))) == {"recent", "open"}
