"""How long the gateway waits, with a stand-in for the party that is slow."""

import asyncio
import time
from contextlib import aclosing, nullcontext, suppress
from functools import partial
from threading import Event
from types import SimpleNamespace as Stub
from unittest.mock import AsyncMock, Mock, patch

import msgspec

from tallygate.actions.directory import _wait_briefly
from tallygate.actions.waiting import Waiting
from tallygate.alerts import webhook
from tallygate.app import trials
from tallygate.assurance import play
from tallygate.config.servers import Server
from tallygate.core import clock
from tallygate.doors.mcp.conversation import wait_for_answer
from tallygate.doors.turns import Turns
from tallygate.egress import PUBLIC, malware
from tallygate.identity.jwks import KeySet, Source
from tallygate.inspection.judge import judge_skill
from tallygate.knowledge import extraction, parser
from tallygate.knowledge.formats import plain
from tallygate.knowledge.formats.content import Job
from tallygate.models.health import Health
from tallygate.operations import Obstacle, State
from tallygate.policy.allowance import Allowance
from tallygate.runtime.a2a.agent import HostedAgent
from tallygate.telemetry import otlp
from tallygate.upstreams import Target
from tallygate.upstreams.mcp.pool import Pool
from tallygate.upstreams.mcp.protocol import RpcError
from tallygate.upstreams.mcp.session import Session
from tests.limits.hurry import after, hurried, timed
from tests.limits.probes import Near, Past
from tests.limits.site import as_json
from tests.support.network import FakeNetwork


def slow_egress(n, body):
    return Stub(request=after(n, nullcontext(Stub(status=200, read=after(0, body)))))


def answer_after(session, n, result):
    session._calls.transport = Stub(exchange=after(n, Stub(outcome=lambda: result)), send=after(0))


async def hosted_reply(_, n):
    ends = time.monotonic() + n

    async def look(_task):
        await asyncio.sleep(0)
        return {"status": {"state": "done" if time.monotonic() >= ends else "working"}}

    task = Stub(_replace=lambda state: Stub(_replace=task._replace, state=state, ended=state == "done"))
    offered = Stub(guard=AsyncMock(), database=Stub(write=after(0, task)), watch=Stub(look=look))
    request = Stub(message=Stub(parts=[]), configuration=Stub(return_immediately=False))
    answers = HostedAgent(offered, Mock(), None, "clerk").send(Mock(stored=False), request, streaming=False)
    async with aclosing(answers):
        return (await anext(answers))["task"]["status"]["state"] == "done"


async def in_line(party, n, *, overflowed=False):
    async def usher():
        if overflowed:
            turns._lines[party.name].overflow()
        await asyncio.sleep(n)
        turns._lines[party.name].take_turn()

    turns = Turns(lambda: 0)
    turns._usher = usher
    return await turns._stand_in_line(party.name, 1) is None


async def connecting(party, n):
    port, _, place = party.site.serve(after(0, as_json("{}"))).rpartition(":")[2].partition("/")
    egress, url = FakeNetwork(int(port)).egress, f"http://a.test/{place}"
    try:
        with (
            patch.object(asyncio.get_running_loop(), "sock_connect", after(n)),
            await egress.request("GET", url, reach=PUBLIC, headers={}, timeout=None) as reply,
        ):
            return reply.status == 200
    finally:
        await egress.close()


async def fetching_keys(_, n):
    source = Source("https://a.test", "https://a.test/keys", PUBLIC)
    return await KeySet(slow_egress(n, b'{"keys": []}'), source).find("a", "ES256") is None


def reading(ocr):
    async def probe(_, n):
        text = msgspec.json.encode(plain.read(Job("text", "utf-8", None, 1), b"Hello"))
        confined = after(n, Stub(limit=None, stdout=text))
        with patch.multiple(parser, has_sandbox=after(0, True), confined=confined):
            return await extraction.extract(Job("pdf", "utf-8", ocr, extraction.seconds_for("pdf", ocr)), b"")

    return probe


async def scanning(_, n):
    with patch.object(malware, "_scan", after(n, "OK")):
        return await malware.check("", b"") is None


async def expecting(_, n):
    due = time.monotonic() + n
    return await play._Performance._wait(Stub(_facts=after(0)), lambda _: time.monotonic() >= due)


async def playing(_, n):
    with (
        patch.multiple(play, Scene=Mock(), verdicts=Stub(judge=lambda _, happened, **__: happened)),
        patch.object(play._Performance, "perform", after(n)),
    ):
        return not (await play.play(Mock(), Mock(), Mock())).breakdowns


async def judging(_, n):
    return not await judge_skill(after(n, {"content": {"text": "SAFE"}}), {"a.md": b"a"})


async def behind_another_call(_, n):
    other = asyncio.create_task(asyncio.sleep(n))

    async def read(_query):
        return Stub(state=State.SUCCEEDED if other.done() else State.DISPATCHED)

    stop, visit = Mock(prior=Mock(obstacle=Obstacle.BUSY)), Stub(arrived=clock.now())
    while await Waiting(Stub(read=read), Stub(refused_at=0), None).for_change(None, stop, visit):
        if other.done():
            return True
    return False


def flushing(_, n):
    """In real time, which is all that joining a thread knows."""
    taken = Event()
    asyncio.run(otlp._stop(Stub(shutdown=lambda: time.sleep(n) or taken.set())))
    return taken.is_set()


async def answering(_, n):
    inbox = asyncio.Queue()
    asyncio.get_running_loop().call_later(n, inbox.put_nowait, b"yes")
    with suppress(RpcError):
        return await wait_for_answer(inbox)
    return False


async def greeting(party, n):
    session = _a_session(party)
    session._start_process = after(0)
    answer_after(session, n, {"protocolVersion": "2025-06-18"})
    await session.open(stateless=False)
    return session.greeting


async def barred(_, n):
    health = Health(1)
    health.failed([(b"retry-after", b"%d" % n)])
    return health.barred_until == time.monotonic() + n


def deciding(party, n):
    allowance = Allowance(lambda: 0, iter([0, n]).__next__)
    with allowance.charging(party.name):
        pass
    return allowance.overdrawn(party.name) is None


async def playing_cases(_, n):
    with patch.object(trials, "_output", after(n, b'{"findings": []}')):
        return await trials._carry_out({}) == []


async def listing(_, n):
    now, read = time.monotonic(), asyncio.create_task(asyncio.sleep(n))
    await _wait_briefly(
        Stub(tried_at=now, failure=None, covers=lambda _: read.done(), start_reading=lambda: read), now
    )
    return read.done()


def _a_session(party):
    return Session(Target(party.name, "a", Server(command="a"), PUBLIC), None, None, AsyncMock(), None, None)


async def idle_session(party, n):
    pool = Pool(None, None)
    pool.sessions.add(_a_session(party))
    await asyncio.sleep(n)
    await pool.sweep()
    return pool.sessions


PROBES = {
    "a2a: Waiting for a hosted agent's reply": Past(hurried(hosted_reply), 0.002),
    "approvals: One attempt at a webhook": timed(
        lambda _, n: webhook.post(slow_egress(n, b"ok"), "https://a.test", PUBLIC, b"", {})
    ),
    "capacity: Waiting in line during a burst": timed(in_line),
    "egress: Time to connect": timed(connecting),
    "tenants: Fetching keys": timed(fetching_keys),
    "knowledge: Reading a file": timed(reading(None)),
    "knowledge: Reading a file with OCR": timed(reading("eng")),
    "knowledge: The malware scan": timed(scanning),
    "redteam: Waiting for what is expected": Past(hurried(expecting), 0.5),
    "redteam: One case": timed(playing),
    "scanning: One such question": timed(judging),
    "side-effects: Waiting for a duplicate or for a free slot": timed(behind_another_call, margin=0.5),
    "telemetry: Waiting for the collector when stopping": Near(flushing, 1),
    "tools: Waiting for that answer": Past(hurried(answering), 0.002),
    "tools: The same for a process": timed(greeting),
    "capacity: Waiting in a line that has overflowed or lasted": timed(partial(in_line, overflowed=True)),
    "models: A provider's `Retry-After`": hurried(barred),
    "policy: CPU for one tenant's rules and evidence on tool calls, in each worker": Past(deciding, 0.002),
    "registry: Playing a version's cases": timed(playing_cases),
    "tools: Waiting for one server in a list at `/mcp`": timed(listing),
    "tools: An idle process or server session": hurried(idle_session),
}
