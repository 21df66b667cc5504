"""The tenant that works while another is flooded, with a stand-in model of its own.

It is a process of its own, since on the attacker's event loop it would time the drill and not the gateway.
"""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.app import server
from tallygate.assurance import wire
from tallygate.assurance.drills.ground import START_SECONDS
from tallygate.core.errors import Unavailable
from tallygate.core.jsonio import Json
from tallygate.demo import model, web
from tallygate.egress import Egress
from tallygate.egress.fence import LOOPBACK

ROUTE, CHAT = "neighbour", "/v1/chat/completions"
TOKENS = 100
#: Far quicker than a real model, whose own time would hide the gateway's.
MODEL_SECONDS = 0.02
#: Calls begin by the clock. If each waited for the last, the slowest stretch would have the fewest of them.
EVERY_SECONDS = 0.025
#: Calls that pile up further have missed the objective already, and more would be a second flood.
MAX_UNDER_WAY = 4


class Call(NamedTuple):
    #: By the monotonic clock, which all processes share.
    began: float
    seconds: float
    ok: bool


def question(route: str) -> Json:
    return {"model": route, "max_tokens": TOKENS, "messages": [{"role": "user", "content": "Hello."}]}


async def answer(request: Request) -> Response:
    await web.body(request)
    await asyncio.sleep(MODEL_SECONDS)
    return web.json(model.completion("Done.", {"prompt_tokens": 0, "completion_tokens": TOKENS}))


class Neighbour:
    def __init__(self, process: asyncio.subprocess.Process, model_url: str) -> None:
        self._process = process
        self.model_url = model_url

    def begin(self, client: web.Client) -> None:
        if self._process.stdin:
            self._process.stdin.write(f"{client.url} {client.key}\n".encode())

    async def end(self) -> list[Call]:
        output, _ = await self._process.communicate(b"\n")
        if self._process.returncode:
            raise Unavailable("the other tenant's process failed")
        return msgspec.json.decode(output, type=list[Call])


@asynccontextmanager
async def started() -> AsyncIterator[Neighbour]:
    pipe = asyncio.subprocess.PIPE
    program = f"import asyncio, {__name__} as this; asyncio.run(this.work())"
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", program, stdin=pipe, stdout=pipe, start_new_session=True
    )
    try:
        line = b""
        with suppress(TimeoutError):
            line = await asyncio.wait_for(process.stdout.readline(), START_SECONDS) if process.stdout else b""
        if not line:
            raise Unavailable("the other tenant's process did not start")
        yield Neighbour(process, line.decode().strip())
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def work() -> None:
    """Prints its model's address, and calls from its input's first line until the next, or the end."""
    listener, url = server.listen(LOOPBACK, 0)
    calls: list[Call] = []

    async def call(client: web.Client) -> None:
        began = time.monotonic()
        reply = await wire.send(client, "POST", CHAT, question(ROUTE))
        calls.append(Call(began, time.monotonic() - began, wire.OK in reply.marks))

    async with web.serving(web.application([Route(CHAT, answer, methods=["POST"])]), listener):
        sys.stdout.write(f"{url}\n")
        sys.stdout.flush()
        if not (line := await asyncio.to_thread(sys.stdin.readline)):
            return
        egress = Egress()
        client = web.Client(egress, *line.split())
        async with asyncio.TaskGroup() as tasks:
            ended = tasks.create_task(asyncio.to_thread(sys.stdin.readline))
            begun = 0
            while not ended.done():
                if begun - len(calls) < MAX_UNDER_WAY:
                    begun += 1
                    tasks.create_task(call(client))
                await asyncio.sleep(EVERY_SECONDS)
        await egress.close()
    sys.stdout.buffer.write(msgspec.json.encode(calls))
