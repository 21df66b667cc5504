"""Serves the ports on a sandbox's loopback."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress

from tallygate.core.errors import Refusal
from tallygate.core.tasks import cancel_and_wait, spawn
from tallygate.egress import ANYWHERE, Egress
from tallygate.sandbox.requests import CHUNK_BYTES

#: For each port. Further connections wait until one ends.
MAX_CONNECTIONS = 128

Pair = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@asynccontextmanager
async def serving(listener: socket.socket, handle: Handler) -> AsyncIterator[None]:
    room = asyncio.Semaphore(MAX_CONNECTIONS)
    tasks: set[asyncio.Task[None]] = set()

    async def serve(connection: socket.socket) -> None:
        with suppress(OSError, Refusal):
            reader, writer = await asyncio.open_connection(sock=connection)
            with closing(writer):
                await handle(reader, writer)

    async def accept() -> None:
        listener.setblocking(False)
        while await room.acquire():
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            spawn(tasks, serve(connection)).add_done_callback(lambda _: room.release())

    spawn(tasks, accept())
    try:
        yield
    finally:
        await cancel_and_wait(*tasks)


async def forward(
    egress: Egress, address: tuple[str, int], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    await splice((reader, writer), await egress.connect(*address, reach=ANYWHERE))


async def splice(near: Pair, far: Pair, check: Callable[[int], None] | None = None) -> None:
    """Until the far side has no more to say. `check` is told how much it has said so far, and may raise."""
    sending = asyncio.create_task(_send(near[0], far[1]))
    try:
        await _copy(far[0], near[1], check)
    finally:
        sending.cancel()
        far[1].close()


async def _send(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        await _copy(reader, writer, None)
        writer.write_eof()
    except (OSError, RuntimeError):
        writer.close()


async def _copy(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, check: Callable[[int], None] | None
) -> None:
    size = 0
    while data := await reader.read(CHUNK_BYTES):
        size += len(data)
        if check:
            check(size)
        if writer.is_closing():
            return
        writer.write(data)
        await writer.drain()
