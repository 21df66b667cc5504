"""No connection leaves the machine: the proxy is given a fake resolver and dialer."""

import gzip

import pytest
from aiohttp import web

from tallygate import sandbox
from tallygate.core.errors import Forbidden
from tests.sandbox.probes import lines, python, shell
from tests.support import needs
from tests.support.loopback import handling
from tests.support.network import FIRST, PRIVATE, FakeNetwork

pytestmark = pytest.mark.anyio

BIG = bytes(2 * 2**20)
PACKED = gzip.compress(BIG)


async def answer(request):
    match request.path:
        case "/big":
            return web.Response(body=BIG)
        case "/packed":
            return web.Response(body=PACKED, headers={"content-encoding": "gzip"})
        case "/program":
            return web.Response(body=b"x", content_type="application/x-executable")
        case "/away":
            return web.Response(status=307, headers={"location": "http://b.test/"})
    return web.Response(text=f"{request.host} {request.method} {await request.text()}".strip() + "\n")


@pytest.fixture(scope="module")
def port():
    with handling(answer) as url:
        yield int(url.rpartition(":")[2])


class Probe(FakeNetwork, sandbox.Witness):
    def __init__(self, port):
        super().__init__(port)
        self.heard, self.forbidden = [], set()

    async def admit(self, host, rule):
        if host in self.forbidden:
            raise Forbidden("not there", code="data_leak")
        self.heard.append(rule)

    async def refused(self, host, refusal):
        self.heard.append(refusal.code)

    async def curl(self, *calls, allow=("a.test",), **profile):
        script = "; ".join(f"curl -s {call}" for call in calls)
        return await shell(script, profile, network=allow, egress=self.egress, witness=self)


@pytest.fixture
async def probe(port):
    needs.program("curl")
    probe = Probe(port)
    yield probe
    await probe.egress.close()


@pytest.mark.parametrize("network", [[], ["a.test"]])
async def test_the_hosts_loopback_is_out_of_reach(port, network):
    code = f"import socket; print(socket.if_nameindex(), socket.socket().connect_ex(('127.0.0.1', {port})))"
    assert lines(await python(code, network=network)) == ["[(1, 'lo')] 111"]


async def test_an_allowed_domain_is_reached_plainly_and_by_tunnel(probe):
    calls = ("http://a.test/", "-d sent -H 'Host: b.test' http://a.test/", "-p http://A.test/")
    done = await probe.curl(*calls, "-H 'Transfer-Encoding: chunked' -d parts http://a.test/")
    assert lines(done) == ["a.test GET", "a.test POST sent", "A.test GET", "a.test POST parts"]
    assert (probe.heard, set(probe.dialled)) == (["a.test"] * 4, {FIRST})


@pytest.mark.parametrize("tunnel", ["", "-p"])
async def test_any_other_is_refused_before_it_is_looked_up(probe, tunnel):
    hosts = ("b.test", "a.test:8080", "a.test.b.test", "xa.test", "c.test", "xc.test", FIRST)
    await probe.curl(*(f"{tunnel} http://{host}/" for host in hosts), allow=["a.test", "*.c.test"])
    assert (probe.heard, probe.lookups, probe.dialled) == (["domain_denied"] * len(hosts), [], [])


async def test_a_rule_can_name_subdomains_and_a_port(probe):
    probe.names["x.c.test"] = [FIRST]
    assert lines(await probe.curl("http://x.c.test:81/", allow=["*.c.test:81"])) == ["x.c.test:81 GET"]


async def test_a_redirect_is_judged_like_any_request(probe):
    await probe.curl("-L http://a.test/away")
    assert (probe.heard, probe.lookups) == (["a.test", "domain_denied"], ["a.test"])


@pytest.mark.parametrize("tunnel", ["", "-p"])
async def test_an_allowed_name_may_not_lead_to_a_private_address(probe, tunnel):
    allow = ["inside.test", PRIVATE]
    calls = [f"{tunnel} http://{host}/" for host in allow]
    await probe.curl(*calls, allow=allow)
    assert (probe.heard[1::2], probe.dialled) == (["egress_denied"] * 2, [])
    assert len(lines(await probe.curl(*calls, allow=allow, allow_networks=["10.0.0.0/24"]))) == 2


async def test_a_tunnel_dials_the_address_that_was_checked(probe):
    probe.names["a.test"] = [PRIVATE, FIRST]
    await probe.curl("-p http://a.test/")
    assert (probe.lookups, probe.dialled) == (["a.test"], [FIRST])


async def test_the_witness_can_refuse_an_allowed_domain(probe):
    probe.forbidden.add("a.test")
    assert lines(await probe.curl("http://a.test/")) == ["not there"]
    assert (probe.heard, probe.lookups) == (["data_leak"], [])


@pytest.mark.parametrize("call", ["http://a.test/big", "http://a.test/packed", "-p http://a.test/big"])
async def test_a_download_over_the_limit_fails(probe, call):
    done = await probe.curl(f"-f {call}", download_mb=1)
    assert done.status != 0
    assert len(done.stdout) <= 2**20
    assert probe.heard == ["a.test", "download_too_large"]
    assert (await probe.curl(call)).stdout == BIG


async def test_a_download_of_another_type_is_refused(probe):
    done = await probe.curl("http://a.test/", "http://a.test/program", download_types=["text/*"])
    assert lines(done) == ["a.test GET", "the sandbox may not download 'application/x-executable'"]


async def test_what_is_no_proxy_request_gets_an_error(probe):
    code = """
import socket
for sent in (b"nonsense", b"GET / HTTP/1.1", b"GET ftp://a.test/ HTTP/1.1"):
    proxy = socket.create_connection(("127.0.0.1", 3128))
    proxy.sendall(sent + b"\\r\\n\\r\\n")
    print(proxy.recv(12).decode())
"""
    assert lines(await python(code, network=["a.test"], egress=probe.egress)) == ["HTTP/1.1 400"] * 3
