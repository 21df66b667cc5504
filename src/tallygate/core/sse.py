"""Server-sent events, cut at event boundaries without parsing what nobody looks at."""

from collections.abc import Iterator
from typing import NamedTuple

from tallygate.core.errors import UpstreamFailed

MAX_EVENT_BYTES = 64 * 2**20
KEEP_ALIVE = b": keep-alive\n\n"
_BOM = b"\xef\xbb\xbf"


class Event(NamedTuple):
    name: bytes
    data: bytes


class Framer:
    """Turns reads of any size into blocks of whole events, with every line ended by LF."""

    __slots__ = ("_after_cr", "_pending", "_started")

    def __init__(self) -> None:
        self._pending = bytearray()
        self._after_cr = False
        self._started = False

    def feed(self, chunk: bytes) -> bytes:
        """Returns the events that `chunk` completes, which may be none."""
        if chunk and (self._after_cr or b"\r" in chunk):
            chunk = self._end_lines_with_lf(chunk)
        pending = self._pending
        if not pending and chunk.endswith(b"\n\n"):
            block = chunk
        else:
            searched = max(len(pending) - 1, 0)
            pending += chunk
            if len(pending) > MAX_EVENT_BYTES and pending.find(b"\n\n", searched, MAX_EVENT_BYTES) < 0:
                pending.clear()
                raise UpstreamFailed(f"the upstream sent an event over {MAX_EVENT_BYTES >> 20} MiB")
            end = pending.rfind(b"\n\n", searched)
            if end < 0:
                return b""
            block = bytes(pending[: end + 2])
            del pending[: end + 2]
        if not self._started:
            self._started = True
            return block.removeprefix(_BOM)
        return block

    def _end_lines_with_lf(self, chunk: bytes) -> bytes:
        rest = chunk.removeprefix(b"\n") if self._after_cr else chunk
        self._after_cr = chunk.endswith(b"\r")
        return rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def frames(block: bytes) -> list[bytes]:
    """The events of a block, each without the blank line that ends it."""
    return block.split(b"\n\n")[:-1]


def parse(frame: bytes) -> Event:
    name, data = b"", []
    for line in frame.split(b"\n"):
        field, _, value = line.partition(b":")
        if field == b"data":
            data.append(value.removeprefix(b" "))
        elif field == b"event":
            name = value.removeprefix(b" ")
    return Event(name, b"\n".join(data))


def events(block: bytes) -> Iterator[Event]:
    """The events of a block that carry data."""
    return (event for event in map(parse, frames(block)) if event.data)


def write(data: bytes, name: bytes = b"") -> bytes:
    lines = b"data: " + data.replace(b"\n", b"\ndata: ") + b"\n\n"
    return b"event: " + name + b"\n" + lines if name else lines
