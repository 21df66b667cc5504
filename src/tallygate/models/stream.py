"""Sorts a reply's stream into what goes to the client at once and what waits for the settlement."""

import re

from tallygate.core import sse
from tallygate.core.errors import UpstreamFailed
from tallygate.models.dialects.base import Reading, Step

MAX_HELD_BYTES = 64 * 2**20
_UNCOUNTED_BYTES = 2**20
#: A key that is spelled with escapes would hide its event from the markers.
_ESCAPED_ASCII = b"\\u00"
_WRITTEN = re.compile(
    rb'"(?:content|text|delta|arguments|partial_json|thinking|reasoning|reasoning_content)"'
    rb': ?"([^"\\]*(?:\\.[^"\\]*)*)"'
)


class Sorter:
    def __init__(self, reading: Reading) -> None:
        self.ended = False
        self.held = bytearray()
        self._reading = reading
        self._markers = (*reading.markers, _ESCAPED_ASCII)
        self._framer = sse.Framer()
        self._written = 0
        self._uncounted = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        """Returns the whole events that may be sent now."""
        block = self._framer.feed(chunk)
        self._uncounted += block
        if len(self._uncounted) > _UNCOUNTED_BYTES:
            self.written()
        for marker in self._markers:
            if marker in block:
                return self._sort(block)
        return self._pass(block)

    def written(self) -> int:
        """The bytes of text that the model has written. Counted late, since only an estimate needs it."""
        self._written += sum(map(len, _WRITTEN.findall(self._uncounted)))
        self._uncounted.clear()
        return self._written

    def _sort(self, block: bytes) -> bytes:
        ready, done = [], 0
        for start, end in self._marked_events(block):
            ready.append(self._pass(block[done:start]))
            frame, done = block[start:end], end
            data = sse.parse(frame).data
            step = self._reading.event(data) if data else Step.PASS
            if step is Step.PASS:
                ready.append(self._pass(frame))
            elif step is not Step.DROP:
                self._hold(frame)
            if step is Step.END:
                self.ended = True
                return b"".join(ready)
        return b"".join([*ready, self._pass(block[done:])])

    def _marked_events(self, block: bytes) -> list[tuple[int, int]]:
        spans = set()
        for marker in self._markers:
            end = 0
            while (at := block.find(marker, end)) >= 0:
                before = block.rfind(b"\n\n", 0, at)
                end = block.index(b"\n\n", at) + 2
                spans.add((before + 2 if before >= 0 else 0, end))
        return sorted(spans)

    def _pass(self, events: bytes) -> bytes:
        if self.held:
            self._hold(events)
            return b""
        return events

    def _hold(self, events: bytes) -> None:
        self.held += events
        if len(self.held) > MAX_HELD_BYTES:
            raise UpstreamFailed(f"the reply's tool calls are over {MAX_HELD_BYTES >> 20} MiB")
