"""Names are resolved from a table, and every socket is already connected to this module's own server."""

import json
from ipaddress import ip_network
from urllib.parse import urlencode

import pytest
from aiohttp import web

from tallygate.core.errors import UpstreamFailed
from tallygate.egress import ANYWHERE, PUBLIC, Denied, Reach, Unreachable
from tests.support.loopback import handling
from tests.support.network import FIRST, PRIVATE, FakeNetwork

pytestmark = pytest.mark.anyio

CREDENTIALS = {"Authorization": "Bearer fake", "X-Own-Key": "fake", "Accept": "text/plain"}


class Network(FakeNetwork):
    async def send(self, url, reach=PUBLIC, method="GET", **options):
        request = self.egress.request(method, url, reach=reach, headers=CREDENTIALS, timeout=10, **options)
        with await request as reply:
            return json.loads(await reply.read()) if reply.status == 200 else reply.status


async def answer(request):
    if "to" in request.query:
        return web.Response(status=int(request.query["status"]), headers={"location": request.query["to"]})
    if request.path == "/loop":
        return web.Response(status=307, headers={"location": "/loop"})
    return web.json_response({"method": request.method, "body": await request.text(), **request.headers})


def redirect(to, status=307, host="a.test"):
    return f"http://{host}/?{urlencode({'to': to, 'status': status})}"


@pytest.fixture(scope="module")
def port():
    with handling(answer) as url:
        yield int(url.rpartition(":")[2])


@pytest.fixture
async def network(port):
    network = Network(port)
    yield network
    await network.egress.close()


async def test_a_name_is_resolved_once_and_the_checked_address_is_dialled(network):
    network.names["a.test"] = [PRIVATE, FIRST]
    assert (await network.send("http://a.test/"))["Host"] == "a.test"
    assert (network.lookups, network.dialled) == (["a.test"], [FIRST])


@pytest.mark.parametrize(
    "host", ["inside.test", PRIVATE, "167772165", "0xa.5", f"{PRIVATE}.", "[::ffff:a00:5]"]
)
async def test_a_private_address_is_never_dialled(network, host):
    with pytest.raises(Denied, match="allow_networks") as refusal:
        await network.send(f"http://{host}/")
    assert network.dialled == [] and PRIVATE not in str(refusal.value)


async def test_a_connection_is_not_lent_to_a_narrower_reach(network):
    await network.send("http://inside.test/", Reach(networks=(ip_network("10.0.0.0/24"),)))
    with pytest.raises(Denied):
        await network.send("http://inside.test/")
    assert network.dialled == [PRIVATE]


@pytest.mark.parametrize("url", ["http://unknown.test/", "ftp://a.test/", "http://a.test:99999/"])
async def test_an_address_that_leads_nowhere_is_unreachable(network, url):
    with pytest.raises(Unreachable):
        await network.send(url)


@pytest.mark.parametrize("status", [307, 308])
async def test_a_post_is_repeated_within_its_origin(network, status):
    seen = await network.send(redirect("/mcp/", status, "inside.test"), ANYWHERE, "POST", body=b"call")
    assert (seen["method"], seen["body"], seen["Authorization"]) == ("POST", "call", "Bearer fake")


@pytest.mark.parametrize(
    ("to", "status"), [("/done", 303), ("/done", 302), ("http://b.test/", 307), ("http://a.test:81/", 308)]
)
async def test_a_post_is_not_sent_anywhere_else(network, to, status):
    assert await network.send(redirect(to, status), method="POST", body=b"x", follow_redirects=True) == status
    assert network.dialled == [FIRST]


async def test_a_get_leaves_its_origin_only_on_request_and_without_credentials(network):
    assert await network.send(redirect("http://b.test/", 302)) == 302
    seen = await network.send(redirect(redirect("http://a.test/", 302, "b.test")), follow_redirects=True)
    assert seen["Accept"] == "text/plain" and not {"Authorization", "X-Own-Key"} & seen.keys()


@pytest.mark.parametrize(("reach", "setting"), [(PUBLIC, "allow_networks"), (ANYWHERE, "config file")])
@pytest.mark.parametrize("to", ["http://inside.test/", "//0xa000005/"])
async def test_each_redirect_is_checked_even_from_the_operators_url(network, reach, setting, to):
    with pytest.raises(UpstreamFailed, match=setting) as refusal:
        await network.send(redirect(to), reach, follow_redirects=True)
    assert (refusal.value.code, network.dialled) == ("egress_denied", [FIRST])


@pytest.mark.parametrize("to", ["/loop", "file:///etc/hosts", "http://[", "http://user:pw@a.test/"])
async def test_a_bad_redirect_is_the_upstreams_failure(network, to):
    with pytest.raises(UpstreamFailed) as refusal:
        await network.send(redirect(to))
    assert refusal.value.code == "bad_redirect"
