"""An artifact that is cut through a secret."""

import asyncio
import json
import re

import pytest
from a2a import types

from tallygate import scan
from tallygate.actions.delegating import seams
from tallygate.guard.screen import Check, Screen
from tallygate.upstreams.a2a.protocol import Artifact, ArtifactUpdate, Event, Part
from tallygate.upstreams.mcp import Lost

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
CHECKS = [Check(scan.SECRETS, "mask"), Check(scan.PASSWORDS, "mask")]


def chunk(text):
    return Event(artifact_update=ArtifactUpdate("t", Artifact("a", parts=[Part(text)]), append=True))


async def passed_on(texts):
    async def events():
        for text in texts:
            yield chunk(text)

    return [Screen(CHECKS).whole(event.parts[0].text) async for event in seams.mended(events(), CHECKS)]


@pytest.mark.parametrize("way", ["door", "stream", "hub"])
def test_a_split_secret_is_masked(team, way):
    acme = team()
    acme.agent.parts = [types.Part(text=text) for text in ("Use " + SECRET[:9], SECRET[9:], " for this")]
    ways = {
        "door": acme.ann.send,
        "stream": acme.ann.streamed,
        "hub": lambda said: acme.hub().call("remote__auditor", text=said),
    }
    said = "".join(re.findall(r'"text": "([^"]*)"', json.dumps(ways[way]("chunks"))))
    assert Screen(CHECKS).whole(f"Use {SECRET} for this") in said


@pytest.mark.anyio
async def test_every_way_to_cut_gives_what_the_whole_text_would():
    text = f"密钥 {SECRET}, and password: hunter2hunter2 é {SECRET}"
    cuts = [[text[:at], text[at:]] for at in range(len(text))]
    cuts += [[text[at : at + size] for at in range(0, len(text), size)] for size in range(1, 9)]
    for texts in cuts:
        assert "".join(await passed_on(texts)) == Screen(CHECKS).whole(text), texts


@pytest.mark.anyio
async def test_honest_chunks_and_whole_secrets_keep_their_places():
    for texts in (["Two cats", "", "ask", " for a token", "s"], [SECRET, SECRET]):
        assert await passed_on(texts) == [Screen(CHECKS).whole(text) for text in texts]


@pytest.mark.anyio
async def test_a_chunk_does_not_wait_for_ever_and_the_stream_is_closed(monkeypatch):
    async def events():
        try:
            yield chunk("Two cats")
            await asyncio.Event().wait()
        finally:
            closed.append(True)

    monkeypatch.setattr(seams, "MAX_WAIT_SECONDS", 0.01)
    closed, stream = [], seams.mended(events(), CHECKS)
    assert await anext(stream) == chunk("Two cats")
    await stream.aclose()
    assert closed


@pytest.mark.anyio
async def test_a_chunk_that_waited_comes_before_the_failure():
    async def events():
        yield chunk("Two cats")
        raise Lost("gone")

    stream = seams.mended(events(), CHECKS)
    assert await anext(stream) == chunk("Two cats")
    with pytest.raises(Lost):
        await anext(stream)
