import pytest
from aiohttp import web

from tests.providers.cloud import HI, cloud, plain_http, served
from tests.support import wire
from tests.support.offline import offline

pytestmark = pytest.mark.long

MODEL = "gemini-2.5-flash"
#: 300 tokens of thinking show only in the total.
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1400}
SIGNED = {"google": {"thought_signature": "c2VhbGVk"}}


def reply(part, message, usage=USAGE, **more):
    choice = {"index": 0, part: {"role": "assistant", **message}, **more}
    return {"id": "1", "created": 1, "model": MODEL, "choices": [choice], "usage": usage}


def stream(*deltas):
    """Each chunk has the count so far."""
    early = USAGE | {"completion_tokens": 1, "total_tokens": 1301}
    chunks = [reply("delta", delta, early) for delta in deltas] + [reply("delta", {}, finish_reason="stop")]
    events = [*map(wire.event, chunks), b"data: [DONE]\n\n"]
    return [event.replace(b"\n", b"\r\n") for event in events], "text/event-stream"


def gemini(asked):
    if asked.body.get("stream"):
        return stream({"content": "Hel"}, {"content": "lo"})
    return web.json_response(reply("message", {"content": "Hello"}, finish_reason="stop"))


def calls(model):
    chat = {"model": model, "messages": HI, "max_tokens": 500, "reasoning_effort": "low"}
    streamed = {"stream": True, "stream_options": {"include_usage": True}}
    return (
        lambda client: client.chat.completions.create(**chat),
        lambda client: list(client.chat.completions.create(**chat, **streamed)),
    )


@offline
def test_gemini(tmp_path):
    import openai

    with cloud(gemini) as google:
        url = f"{google.url}/v1beta/openai/"
        providers = {"google": {"api": "gemini", "base_url": url, "api_key": "fake-gemini-key"}}
        direct = openai.OpenAI(base_url=url, api_key="fake-gemini-key", http_client=plain_http())
        with served(tmp_path, providers, {"gemini-*": {"provider": "google"}}) as team:
            google.alike(calls(MODEL), direct, calls(MODEL), team.openai(), "authorization")
            only_thought = {"prompt_tokens": 1000, "total_tokens": 1400}
            google.answer = lambda _: web.json_response(reply("message", {}, only_thought))
            team.post("chat", MODEL).raise_for_status()
            counts = [(row["cost"], row["reasoning_tokens"], row["estimated"]) for row in team.rows()]
            assert counts == [("0.0013", 300, False), ("0.0013", 300, False), ("0.0013", 400, False)]
            check_tool_calls(team, google)
            check_unsigned_calls(team, google)
            check_standard_tier(team, google)
            check_errors(team, google)


def check_tool_calls(team, google):
    whole = [
        {
            "id": name,
            "type": "function",
            "function": {"name": name, "arguments": "{}"},
            "extra_content": SIGNED,
        }
        for name in ("one", "two")
    ]
    google.answer = lambda _: stream(*({"tool_calls": [call]} for call in whole))
    chunks = list(team.openai().chat.completions.create(model=MODEL, messages=HI, stream=True))
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None, None, "tool_calls"]
    got = [call.to_dict() for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
    assert got == [call | {"index": index} for index, call in enumerate(whole)]


def refusing(code, message, **more):
    return web.json_response([{"error": {"code": code, "message": message, **more}}], status=code)


def check_unsigned_calls(team, google):
    def step(**first):
        call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
        said = {"role": "assistant", "tool_calls": [call | first, call]}
        return [said, {"role": "tool", "tool_call_id": "c", "content": "Done"}]

    def ask(messages):
        before = len(google.asked)
        status = team.post("chat", MODEL, messages=messages).status_code
        return status, [asked.body["messages"] for asked in google.asked[before:]]

    def unsigned(_):
        return refusing(400, "Function call is missing a thought_signature in functionCall parts.")

    excuse = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    start = [*HI, *step(), *HI, *step(extra_content=SIGNED)]
    both = [start + step(), start + step(extra_content=excuse)]
    google.answer = lambda asked: (gemini if b"skip_thought" in asked.raw else unsigned)(asked)
    assert ask(start + step()) == (200, both)
    assert ask(start) == (400, [start])
    google.answer = unsigned
    assert ask(start + step()) == (400, both)


def check_standard_tier(team, google):
    served = reply("message", {"content": "Hello"}) | {"service_tier": "standard"}
    google.answer = lambda _: web.json_response(served)
    for tier in (None, "standard", "priority"):
        team.post("chat", "gemini-4-neon", service_tier=tier).raise_for_status()
    assert len({row["cost"] for row in team.rows() if row["model"] == "gemini-4-neon"}) == 1


def check_errors(team, google):
    assert team.post("responses", MODEL).json()["error"]["code"] == "wrong_api"
    for message, expected in (
        ("Unknown name", (400, "INVALID_ARGUMENT")),
        ("API key not valid.", (502, "provider_misconfigured")),
    ):
        google.answer = lambda _, message=message: refusing(400, message, status="INVALID_ARGUMENT")
        answer = team.post("chat", MODEL)
        assert (answer.status_code, answer.json()["error"]["code"]) == expected
    google.answer = lambda _: refusing(429, "Over the quota", details=[{}, {"retryDelay": "6.5s"}])
    answer = team.post("chat", MODEL)
    assert (answer.status_code, answer.headers["retry-after"]) == (429, "7")
