"""Reads what a command prints, up to its quota."""

import asyncio
import os
from collections.abc import Callable, Sequence

from tallygate.sandbox.cell import readable
from tallygate.sandbox.job import Limit
from tallygate.sandbox.process import Process
from tallygate.sandbox.requests import CHUNK_BYTES

Sink = Callable[[bytes], object]


async def drain(process: Process, sinks: Sequence[Sink], room: int) -> None:
    """Its output goes to the first sink, and its errors to the second.

    Not by a pipe transport: uvloop's closes the descriptor twice, and another thread may own it by then.
    """
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    pipes = {
        pipe.fileno(): sink
        for pipe, sink in zip((process.stdout, process.stderr), sinks, strict=True)
        if pipe
    }
    for pipe in pipes:
        loop.add_reader(pipe, ready.set)
    try:
        while pipes and await ready.wait():
            ready.clear()
            for pipe in readable([*pipes], 0):
                if not (data := os.read(pipe, CHUNK_BYTES)):
                    loop.remove_reader(pipe)
                    del pipes[pipe]
                    continue
                if len(data) > room:
                    process.kill(Limit.OUTPUT)
                pipes[pipe](data[:room])
                room = max(room - len(data), 0)
    finally:
        for pipe in pipes:
            loop.remove_reader(pipe)
