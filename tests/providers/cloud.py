"""A stand-in for a cloud on loopback. The vendor's SDK and the gateway both call it, and must ask alike."""

import json
from contextlib import contextmanager
from typing import NamedTuple

import httpx2
from aiohttp import web

from tests.support.gateway import PLAIN_HTTP, Gateway
from tests.support.loopback import handling
from tests.support.provider import Call, Turn
from tests.support.team import Team

HI = [{"role": "user", "content": "Hi"}]
TURN = Turn(calls=[Call("look", {"at": "世界"}, id="call_1")], input=1000, output=100)
_NO_PROBES = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}


class Asked(NamedTuple):
    #: With its query, as it was spelled on the wire.
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    def essence(self, *headers):
        return self.path, self.body, [self.headers.get(name) for name in headers]


class Cloud:
    def __init__(self, answer):
        """`answer` takes an `Asked`, and gives a response or the pieces of a stream with their type."""
        self.answer = answer
        self.asked = []

    async def handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.asked.append(asked := Asked(request.raw_path, headers, await request.read()))
        answer = self.answer(asked)
        if isinstance(answer, web.Response):
            return answer
        pieces, content_type = answer
        response = web.StreamResponse(headers={"content-type": content_type})
        await response.prepare(request)
        for piece in pieces:
            await response.write(piece)
        return response

    def alike(self, calls, direct, same_calls, through, *headers):
        """Makes each call with the vendor's client, and then through the gateway."""
        for call, same_call in zip(calls, same_calls, strict=True):
            expected, theirs = call(direct), self.asked[-1]
            assert same_call(through) == expected
            ours = self.asked[-1]
            assert ours is not theirs
            assert ours.essence(*headers) == theirs.essence(*headers), (ours, theirs)


@contextmanager
def cloud(answer, tls=None):
    stand_in = Cloud(answer)
    with handling(stand_in.handle, tls) as stand_in.url:
        yield stand_in


@contextmanager
def served(folder, providers, models, env=None):
    """A team on a gateway of its own."""
    with Gateway(folder, {"providers": providers, "models": models}, env=_NO_PROBES | (env or {})) as gateway:
        assert gateway.cli("config", "check")["ok"]
        yield Team(gateway.start())
        assert "Traceback" not in gateway.log()


def spelled(spelling, body, turn=TURN):
    whole, events = spelling(turn, {"model": "unnamed"} | body)
    return (events, "text/event-stream") if body.get("stream") else web.json_response(whole)


def plain_http():
    return httpx2.Client(**PLAIN_HTTP)


def claude_calls(model):
    """What to ask of a Messages client: whole, streamed and counted."""
    asking = {"model": model, "messages": HI, "extra_headers": {"anthropic-beta": "one,two"}}

    def whole(client):
        return [block.to_dict() for block in client.messages.create(max_tokens=200, **asking).content]

    def streamed(client):
        with client.messages.stream(max_tokens=200, **asking) as stream:
            return [block.to_dict() for block in stream.get_final_message().content]

    def counted(client):
        return client.messages.count_tokens(**asking).input_tokens

    return whole, streamed, counted
