"""The parsers of what clients and upstreams send."""

import asyncio
import json
from base64 import b64encode
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallygate import translation
from tallygate.core import jsonio, sse
from tallygate.doors.mcp import envelope
from tallygate.sandbox.requests import Request
from tallygate.upstreams.providers.bedrock_stream import EventStream
from tests.fuzz import samples
from tests.fuzz.refusing import only_refuses
from tests.fuzz.spoiling import EFFORT, damaged, spelled, spoiled
from tests.providers.aws import frame
from tests.support import wire

pytestmark = [pytest.mark.long, pytest.mark.timeout(240 * EFFORT)]

REPLY, _STREAM = wire.messages(
    wire.Turn(calls=[wire.Call("read", {"path": "a"})], sealed="c2ln"), {"model": "m"}
)
EVENTS = [json.loads(event.data) for event in sse.events(b"".join(_STREAM))]


@given(
    st.lists(st.lists(st.sampled_from([b"\r", b"\n", b"data:", b"event: a", b" ", b"\xff"])).map(b"".join))
)
def test_events_do_not_depend_on_where_reads_end(reads):
    def events(chunks):
        framer = sse.Framer()
        return [event for chunk in chunks for event in sse.events(framer.feed(chunk))]

    assert events(reads) == events([b"".join(reads)])


def test_bedrock_frames():
    async def drain(data):
        reads = asyncio.Queue()
        for read in (data[:20], data[20:], b""):
            reads.put_nowait(read)
        stream = EventStream(SimpleNamespace(status=200, headers={}, chunk=reads.get))
        while await stream.chunk():
            pass

    def chunk(event):
        return frame({"bytes": b64encode(event).decode()}, message_type="event", event_type="chunk")

    good = b"".join(chunk(spelled(event)) for event in EVENTS)
    failures = spoiled({"message": "slow down"}).map(
        lambda body: frame(body, exception_type="throttlingException")
    )
    inputs = damaged(good) | damaged(spelled(EVENTS[0])).map(chunk) | failures
    only_refuses(lambda data: asyncio.run(drain(data)), good, inputs)


def test_json_rpc_envelopes():
    def read(body):
        message = envelope.read(body, None)
        return [message.raw(name) for name in message.params], message.own_meta()

    good = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a", "_meta": {"a": 1}}}
    only_refuses(read, spelled(good), spoiled(good).map(spelled) | damaged(spelled(good)))


def test_translated_requests():
    def translate(body):
        request = jsonio.parse_object(spelled(body))
        return translation.wants_usage(request), jsonio.encode(translation.to_messages(request))

    only_refuses(translate, samples.CHAT, spoiled(samples.CHAT), count=300)


def test_translated_replies():
    def translate(body):
        reply = translation.Reply(0)
        return translation.chat_error(body), reply.whole(body), reply.thinking()

    failure = {"type": "error", "error": {"type": "overloaded_error", "message": "later"}}
    only_refuses(translate, spelled(REPLY), spoiled(REPLY, failure).map(spelled) | damaged(spelled(REPLY)))


def test_translated_streams():
    def translate(data):
        stream = translation.Stream(0, with_usage=True)
        return stream.feed(data), stream.thinking()

    def written(events):
        return b"".join(sse.write(spelled(event)) for event in events) if isinstance(events, list) else b""

    orders = spoiled(EVENTS) | st.lists(st.sampled_from(EVENTS))
    only_refuses(translate, written(EVENTS), orders.map(written) | damaged(written(EVENTS)), count=300)


def test_requests_to_the_sandbox_proxy():
    async def read(data):
        reader, request = asyncio.StreamReader(), Request()
        reader.feed_data(data)
        reader.feed_eof()
        with suppress(ConnectionResetError):
            await request.read(reader)
            return request.url.raw_host, request.url.port, str(request.url)

    plain = b"POST http://files.test:80/a?b HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"
    tunnels = [b"CONNECT %b:443 HTTP/1.1\r\n\r\n" % host for host in (b"xn--bcher-kva.test", b"[::1]")]
    only_refuses(lambda data: asyncio.run(read(data)), plain, damaged(plain, *tunnels), count=300)
