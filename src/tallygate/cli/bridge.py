"""`tallygate bridge`."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import typer

from tallygate.cli import address
from tallygate.clients.bridge import Bridge
from tallygate.clients.hub import Hub, endpoint
from tallygate.egress import Egress


def bridge(
    server: address.OneServer = None,
    url: address.Url = None,
    _as_json: Annotated[bool, typer.Option("--json", help="It speaks JSON either way.")] = False,
) -> None:
    """Serve the gateway's tools on standard input and output, for a client that has no HTTP.

    The key is taken from TALLYGATE_KEY.
    """
    asyncio.run(_serve(endpoint(address.gateway_url(url), server), address.required_key()))


async def _serve(url: str, key: str) -> None:
    egress = Egress()
    try:
        await Bridge(Hub(egress, url, key), _write).run(_lines())
    finally:
        await egress.close()


def _write(message: bytes) -> None:
    """In JSON a line break can only be white space."""
    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(message.translate(None, b"\r\n") + b"\n")
        sys.stdout.buffer.flush()


async def _lines() -> AsyncIterator[bytes]:
    """From a thread, because the event loop cannot wait on a file, and input may be one."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # A stream of its own: the interpreter cannot exit while a thread holds the lock of sys.stdin.
        with os.fdopen(os.dup(0), "rb") as stream:
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line
