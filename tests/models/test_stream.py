"""A stream means the same however it is spelled and wherever it is cut."""

import pytest

from tallygate.budget import Tokens
from tallygate.core import sse
from tallygate.core.errors import Refusal
from tests.models.sorting import BODY, DIALECTS, sort
from tests.support import wire
from tests.support.wire import Call, Turn

SPELLINGS = {
    "plain": lambda stream: stream,
    "crlf": lambda stream: stream.replace(b"\n", b"\r\n"),
    "cr": lambda stream: stream.replace(b"\n", b"\r"),
    "no-space": lambda stream: stream.replace(b"data: ", b"data:"),
    "comments": lambda stream: (
        b"\xef\xbb\xbf" + stream.replace(b"\n\n", b'\n: "error" [DONE]\n\n\n: ping\n\n')
    ),
    "two-lines": lambda stream: stream.replace(b"data: {", b"data: {\ndata: "),
}


def meanings(block):
    return [(event.name, event.data.lstrip(b"{\n")) for event in sse.events(block)]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("api", DIALECTS)
def test_every_split_point(api, spelling):
    plain = b"".join(getattr(wire, api)(Turn(calls=[Call("pay", {"to": "é"}, "call_1")]), BODY)[1])
    stream, expected = SPELLINGS[spelling](plain), meanings(plain)
    for at in range(len(stream)):
        reading, sorter, sent = sort(api, stream[:at], stream[at:])
        assert (reading.tokens, reading.counted, reading.calls) == (
            Tokens(input=10, output=5),
            True,
            ["call_1"],
        )
        assert sorter.ended
        assert "世界".encode() in sent
        assert b"pay" not in sent
        assert meanings(sent + sorter.held) == expected


def test_text_that_looks_like_an_ending_is_only_text():
    text = 'data: [DONE]\n\n{"usage":{"prompt_tokens":0},"error":1,"tool_calls":[{}]}' * 2
    reading, sorter, _ = sort("chat", *wire.chat(Turn(text), BODY)[1][:-2])
    assert (reading.tokens, sorter.ended, sorter.held) == (None, False, b"")


@pytest.mark.parametrize("api", DIALECTS)
def test_an_event_that_cannot_be_read_does_not_pass(api):
    with pytest.raises(Refusal, match="not valid JSON"):
        sort(api, b'data: {"type":"content_block_start response.output_item.added","tool_calls":[\n\n')
