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
    chunks = team.openai().chat.completions.create(model=MODEL, messages=HI, stream=True)
    got = [call.to_dict() for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
    assert got == [call | {"index": index} for index, call in enumerate(whole)]


def check_errors(team, google):
    assert team.post("responses", MODEL).json()["error"]["code"] == "wrong_api"
    for message, expected in (
        ("Unknown name", (400, "INVALID_ARGUMENT")),
        ("API key not valid.", (502, "provider_misconfigured")),
    ):
        error = [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]
        google.answer = lambda _, error=error: web.json_response(error, status=400)
        answer = team.post("chat", MODEL)
        assert (answer.status_code, answer.json()["error"]["code"]) == expected
