"""The readers of a provider's replies, which meter them and find their tool calls."""

import json

import pytest

from tallygate.core import sse
from tallygate.doors.llm.proposed import REPLIES
from tallygate.models.dialects import CHAT, EMBEDDINGS, MESSAGES, RESPONSES
from tallygate.models.request import Request
from tests.fuzz.refusing import only_refuses
from tests.fuzz.spoiling import EFFORT, damaged, spelled, spoiled
from tests.support import wire

pytestmark = [pytest.mark.long, pytest.mark.timeout(240 * EFFORT)]

TURN = wire.Turn(calls=[wire.Call("read", {"path": "a"})], sealed="c2ln")
ASKED = {"model": "m", "stream_options": {"include_usage": True}}
each_dialect = pytest.mark.parametrize(
    "dialect", [CHAT, MESSAGES, RESPONSES], ids=lambda dialect: dialect.name
)


def reading(dialect):
    return dialect.reading(Request(spelled(ASKED), {}))


def withhold(dialect, body):
    reply = REPLIES[dialect.name](body)
    return reply.failure() or (reply.calls() and reply.saying("Denied."))


@each_dialect
def test_whole_replies(dialect):
    def read(body):
        reading(dialect).whole(body)
        withhold(dialect, body)

    good = getattr(wire, dialect.name)(TURN, ASKED)[0]
    only_refuses(read, spelled(good), spoiled(good).map(spelled) | damaged(spelled(good)))


@each_dialect
def test_streams(dialect):
    def read(events):
        meter, texts = reading(dialect), list(map(spelled, events if isinstance(events, list) else []))
        for text in texts:
            meter.event(text)
        withhold(dialect, b"".join(map(sse.write, texts)))

    stream = b"".join(getattr(wire, dialect.name)(TURN, ASKED)[1])
    good = [json.loads(event.data) for event in sse.events(stream) if event.data != b"[DONE]"]
    only_refuses(read, good, spoiled(good))


def test_embeddings():
    good = spelled({"data": [{"index": 0, "embedding": [0.5]}], "model": "m", "usage": {"total_tokens": 1}})
    only_refuses(lambda body: reading(EMBEDDINGS).whole(body), good, damaged(good), count=300)
