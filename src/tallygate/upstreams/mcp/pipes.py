"""A process's pipes on the event loop.

Not by pipe transports: uvloop's close the descriptor twice, and another thread may own it by then.
"""

import asyncio
import os
from collections.abc import Callable
from typing import IO

from tallygate.upstreams.mcp.protocol import MAX_MESSAGE_BYTES

CHUNK_BYTES = 2**16


class _Pipe:
    def __init__(self, file: IO[bytes] | None) -> None:
        assert file is not None  # noqa: S101 - a server is always started with three pipes
        self._file = file
        self._descriptor = file.fileno()
        self._loop = asyncio.get_running_loop()
        os.set_blocking(self._descriptor, False)

    @property
    def closed(self) -> bool:
        return self._file.closed

    def close(self) -> None:
        if not self.closed:
            self._loop.remove_reader(self._descriptor)
            self._loop.remove_writer(self._descriptor)
            self._file.close()


class Output(_Pipe):
    """`on_end` is called when it ends, and for a line that is too long."""

    def __init__(
        self, file: IO[bytes] | None, on_line: Callable[[bytes], None], on_end: Callable[[], None]
    ) -> None:
        super().__init__(file)
        self._on_line = on_line
        self._on_end = on_end
        self._partial = bytearray()
        self._loop.add_reader(self._descriptor, self._read)

    def _read(self) -> None:
        try:
            data = os.read(self._descriptor, CHUNK_BYTES)
        except BlockingIOError:
            return
        if not data:
            self.close()
        *lines, rest = (data or b"\n").split(b"\n")
        if lines and self._partial:
            lines[0] = b"".join((self._partial, lines[0]))
            self._partial.clear()
        self._partial += rest
        for line in lines:
            self._on_line(line)
        if not data or len(self._partial) > MAX_MESSAGE_BYTES:
            self._partial.clear()
            self._on_end()


class Input(_Pipe):
    def __init__(self, file: IO[bytes] | None) -> None:
        super().__init__(file)
        self.unsent = bytearray()
        self._waits = False

    def write(self, data: bytes) -> None:
        self.unsent += data
        if not self._waits:
            self._flush()

    def _flush(self) -> None:
        try:
            del self.unsent[: os.write(self._descriptor, self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.close()
            return
        if self.unsent and not self._waits:
            self._loop.add_writer(self._descriptor, self._flush)
        elif self._waits and not self.unsent:
            self._loop.remove_writer(self._descriptor)
        self._waits = bool(self.unsent)
