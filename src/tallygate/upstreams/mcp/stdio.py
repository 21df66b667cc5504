"""One message a line, over a process's standard input and output."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping

from tallygate.egress import Unreachable
from tallygate.guard import for_the_log
from tallygate.upstreams.credentials import Lease
from tallygate.upstreams.mcp import protocol
from tallygate.upstreams.mcp.pipes import Input, Output
from tallygate.upstreams.mcp.process import Confined, Process
from tallygate.upstreams.mcp.protocol import MAX_MESSAGE_BYTES, Id, Lost, Message
from tallygate.upstreams.mcp.transport import Hear, SessionEnded
from tallygate.upstreams.target import Target

log = logging.getLogger("tallygate")

MAX_LOGGED_CHARACTERS = 2000
_BREAKS = bytes.maketrans(b"\r\n", b"  ")


class Stdio:
    def __init__(self, target: Target, process: Process, lease: Lease, hear: Hear) -> None:
        self._name = f"{target.tenant}/{target.name}"
        self._redact = lease.redact
        self._hear = hear
        self.on_exit: Callable[[], None] = lambda: None
        self._waiting: dict[Id, asyncio.Future[Message]] = {}
        self._process, child = process, process.child
        self._input = Input(child.stdin)
        self._outputs = (
            Output(child.stderr, self._log, lambda: None),
            Output(child.stdout, self._receive, self._ended),
        )
        self.confined = isinstance(process, Confined)
        self.running = True
        self.last_words = ""

    async def exchange(
        self, id: Id, body: bytes, headers: Mapping[str, str], lease: Lease, hear: Hear
    ) -> Message:
        await self.send(body, lease)
        self._waiting[id] = asyncio.get_running_loop().create_future()
        try:
            return await self._waiting[id]
        finally:
            del self._waiting[id]

    async def send(self, body: bytes, lease: Lease) -> None:
        if not self.running or self._input.closed:
            raise SessionEnded
        if len(self._input.unsent) > MAX_MESSAGE_BYTES:
            raise Unreachable("the server has stopped reading its input")
        # In valid JSON a line break is only ever white space.
        self._input.write(body.translate(_BREAKS) + b"\n")

    async def close(self) -> None:
        self._ended()
        self._input.close()
        try:
            await self._process.stop()
        finally:
            for pipe in self._outputs:
                pipe.close()
            await self._process.release()

    def _receive(self, line: bytes) -> None:
        if message := protocol.read(data := self._redact(line)):
            self._take(message)
        elif batch := protocol.read_batch(data):
            for message in batch:
                self._take(message)
        elif line.startswith(b"{") and b'"result"' in line:
            self._fail(
                (id for id in self._waiting if str(id).encode() in line), "the server's reply is malformed"
            )
        else:
            self._log(line)

    def _take(self, message: Message) -> None:
        if message.method:
            self._hear(message)
        elif message.id is not None and (waiting := self._waiting.get(message.id)) and not waiting.done():
            waiting.set_result(message)

    def _log(self, line: bytes) -> None:
        if text := self._redact(line).decode(errors="replace").strip()[:MAX_LOGGED_CHARACTERS]:
            self.last_words = for_the_log(text)
            log.info("server %s: %r", self._name, self.last_words)

    def _ended(self) -> None:
        self.running = False
        self._fail(self._waiting, "the server's process ended before it replied")
        self.on_exit()

    def _fail(self, ids: Iterable[Id], reason: str) -> None:
        for id in ids:
            if not self._waiting[id].done():
                self._waiting[id].set_exception(Lost(reason))
