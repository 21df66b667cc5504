import json

import pytest

from tallygate.core import sse
from tallygate.core.errors import UpstreamFailed
from tallygate.models.dialects import MESSAGES
from tallygate.models.request import Request
from tallygate.models.stream import Sorter
from tallygate.translation import Reply, Stream, chat_error
from tests.support import wire
from tests.support.wire import Call, Turn

USAGE = {"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30}
USAGE |= {"output_tokens": 5, "output_tokens_details": {"thinking_tokens": 2}}
TURN = Turn('Say "世界"\n', [Call("look", {"at": "é"}), Call("clock", {})], usage=USAGE, sealed="signed")


def gathered(data):
    """As the official client puts a stream together."""
    from openai.lib.streaming.chat import ChatCompletionStreamState
    from openai.types.chat import ChatCompletionChunk

    *chunks, last = (event.data for event in sse.events(data))
    assert last == b"[DONE]"
    state = ChatCompletionStreamState()
    for chunk in chunks:
        state.handle_chunk(ChatCompletionChunk.model_validate_json(chunk))
    return state.current_completion_snapshot


def both_ways(turn, **stop):
    from openai.types.chat import ChatCompletion

    whole, events = wire.messages(turn, {"model": "claude"})
    if stop:
        events[-2] = wire.event({"type": "message_delta", "delta": stop}, named=True)
    yield lambda: ChatCompletion.model_validate_json(Reply(1).whole(json.dumps(whole | stop).encode()))
    yield lambda: gathered(Stream(1, with_usage=True).feed(b"".join(events)))


def test_text_calls_and_usage():
    for read in both_ways(TURN):
        choice, usage = read().choices[0], read().usage
        assert (choice.message.content, choice.finish_reason) == (TURN.text, "tool_calls")
        calls = [(c.id, c.function.name, json.loads(c.function.arguments)) for c in choice.message.tool_calls]
        assert calls == [(call.id, call.name, call.arguments) for call in TURN.calls]
        assert usage.to_dict(exclude_none=True) == {
            "prompt_tokens": 240,
            "completion_tokens": 5,
            "total_tokens": 245,
            "prompt_tokens_details": {"cached_tokens": 200, "cache_write_tokens": 30},
            "completion_tokens_details": {"reasoning_tokens": 2},
        }


@pytest.mark.parametrize(
    ("reason", "finish", "refusal"),
    [
        ("end_turn", "stop", None),
        ("stop_sequence", "stop", None),
        ("max_tokens", "length", None),
        ("model_context_window_exceeded", "length", None),
        ("refusal", "content_filter", "Not that."),
    ],
)
def test_endings(reason, finish, refusal):
    for read in both_ways(Turn(), stop_reason=reason, stop_details={"explanation": refusal}):
        assert (read().choices[0].finish_reason, read().choices[0].message.refusal) == (finish, refusal)


def test_calls_that_broke_their_schema_are_not_handed_over():
    for read in both_ways(TURN, stop_reason="schema_enforcement_failed"):
        with pytest.raises(UpstreamFailed, match="schema"):
            read()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_every_split_point_gives_the_same_stream_and_lets_no_call_out_early(line_end):
    events = b"".join(wire.messages(TURN, {"model": "claude"})[1])
    expected, data = Stream(1, with_usage=True).feed(events), events.replace(b"\n", line_end)
    for pieces in [*((data[:at], data[at:]) for at in range(len(data))), [bytes([byte]) for byte in data]]:
        sorter, stream = Sorter(MESSAGES.reading(Request(b'{"model": "a"}', {}))), Stream(1, with_usage=True)
        early = b"".join(stream.feed(sorter.feed(piece)) for piece in pieces)
        assert b"tool_calls" not in early
        assert early + stream.feed(sorter.finish()) == expected


def test_a_streamed_call_with_no_fragments_has_empty_arguments():
    events = wire.messages(Turn("", [Call("clock", "")]), {"model": "claude"})[1]
    message = gathered(Stream(1, with_usage=False).feed(b"".join(events))).choices[0].message
    assert message.tool_calls[0].function.arguments == "{}"


def test_numbers_in_arguments_keep_their_digits():
    body = b'{"content": [{"type": "tool_use", "name": "pay", "input": {"sum": 0.10000000000000000001}}]}'
    assert b"0.10000000000000000001" in Reply(1).whole(body)


def test_thinking_goes_back_where_it_stood():
    def thought(words):
        return {"type": "thinking", "thinking": words, "signature": f"signed {words}"}

    one, two = ({"type": "tool_use", "id": name, "name": "look", "input": {}} for name in "ab")
    words, hidden = {"type": "text", "text": "On it."}, {"type": "redacted_thinking", "data": "x"}
    blocks = [thought("1"), hidden, words, thought("2"), one, thought("3"), two]
    reply = Reply(1)
    whole = json.loads(reply.whole(json.dumps({"content": blocks}).encode()))
    assert whole["choices"][0]["message"]["reasoning_content"] == "123"
    call_id, thinking = reply.thinking()
    thinking.restore(turn := {"content": [words, one, two]})
    assert (call_id, turn["content"]) == ("a", blocks)


@pytest.mark.parametrize("body", [b"<html>", b"{}", b'{"content": [{"text": 1}]}'])
def test_a_reply_that_is_not_one_is_an_upstream_failure(body):
    with pytest.raises(UpstreamFailed):
        Reply(1).whole(body)


@pytest.mark.parametrize(
    ("given", "kind", "code"),
    [
        ({"type": "overloaded_error", "message": "Busy"}, "server_error", "overloaded_error"),
        ({"type": "rate_limit_error", "message": "Slow", "code": "ours"}, "rate_limit_error", "ours"),
        (
            {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens"},
            "invalid_request_error",
            "context_length_exceeded",
        ),
    ],
)
def test_errors(given, kind, code):
    event = {"type": "error", "error": given}
    expected = {"error": {"message": given["message"], "type": kind, "param": None, "code": code}}
    assert json.loads(chat_error(json.dumps(event).encode())) == expected
    [chunk] = sse.events(Stream(1, with_usage=True).feed(wire.event(event, named=True)))
    assert json.loads(chunk.data) == expected
    assert json.loads(chat_error(b"<html>"))["error"]["type"] == "server_error"
