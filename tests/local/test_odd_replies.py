"""Streams that real providers do not send on a good day."""

import json

import pytest

from tests.support import provider, wire
from tests.support.provider import Call, Turn
from tests.support.team import APIS, PATHS


@pytest.fixture
def streamed(shop, upstream, monkeypatch):
    """Gives what the client gets when the events of a turn with these calls are changed by `alter`."""

    def send(api, calls, alter):
        def spell(turn, body):
            whole, events = getattr(wire, api)(turn, body)
            return whole, alter(events)

        monkeypatch.setitem(provider._SPELLINGS, PATHS[api], spell)
        return shop.post(api, upstream.script(Turn("Hi", calls)), stream=True).text

    return send


def in_one_chunk(*calls):
    entries = [
        {"index": index, "id": f"call_{name}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, name, arguments in calls
    ]
    chunk = wire.event({"choices": [{"index": 0, "delta": {"tool_calls": entries}}]})
    return lambda events: [events[0], chunk, *events[1:]]


def test_each_of_two_calls_in_one_chunk_is_checked(streamed):
    assert "call_date" in streamed("chat", [], in_one_chunk((0, "clock", {}), (1, "date", {})))
    got = streamed("chat", [], in_one_chunk((0, "clock", {}), (1, "refund", {"amount": 5})))
    assert ("/review/" in got, "tool_calls" in got, got.endswith("[DONE]\n\n")) == (True, False, True)


@pytest.mark.parametrize(
    ("api", "old", "new"),
    [
        ("chat", b'{"index":1,', b'{"index":0,'),
        ("messages", b'"index":2', b'"index":1'),
        ("responses", b'"output_index":2', b'"output_index":1'),
        ("responses", b'"delta":": 1}"', b'"delta":": 9}"'),
    ],
)
def test_an_ambiguous_call_is_refused(streamed, api, old, new):
    calls = [Call("clock", "", "call_a"), Call("date", {"a": 1}, "call_b")]
    got = streamed(api, calls, lambda events: [event.replace(old, new) for event in events])
    assert ("different ways" in got, "call_a" in got, "call_b" in got) == (True, False, False)


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_cannot_be_parsed_gives_an_error_and_no_call(streamed, shop, api):
    got = streamed(api, [Call("clock", {}, "call_a")], lambda e: [*e[:-1], b'data: {"cut\n\n', e[-1]])
    assert ("not valid JSON" in got, "call_a" in got, "[DONE]" in got) == (True, False, False)
    assert shop.events("tool.intent") == []


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_fails_gives_its_error_and_no_call(streamed, api):
    error = wire.event({"type": "error", "error": {"type": "overloaded_error"}}, named=api != "chat")
    got = streamed(api, [Call("clock", {}, "call_a")], lambda events: [*events[:-1], error])
    assert ("overloaded_error" in got, "call_a" in got) == (True, False)
