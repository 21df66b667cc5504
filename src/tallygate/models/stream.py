"""Sorts a reply's stream into what goes to the client at once and what waits for the settlement."""

import re
from functools import lru_cache

from tallygate.core import sse
from tallygate.core.errors import UpstreamFailed
from tallygate.models.dialects.base import Reading, Step
from tallygate.models.screening import Screener
from tallygate.scan.sieve import Sieve, literal

MAX_HELD_BYTES = 64 * 2**20
_UNCOUNTED_BYTES = 2**20
#: A key that is spelled with escapes would hide its event from the markers.
_ESCAPED_ASCII = b"\\u00"
_WRITTEN = re.compile(
    rb'"(?:content|text|delta|arguments|partial_json|thinking|reasoning|reasoning_content)"'
    rb': ?"([^"\\]*(?:\\.[^"\\]*)*)"'
)


@lru_cache(maxsize=32)
def _sieve(markers: tuple[bytes, ...], trigger: str | None) -> Sieve:
    """One pass tells that a read needs no look at all, as most do."""
    return Sieve([*(literal(marker.decode()) for marker in markers), *([] if trigger is None else [trigger])])


class Sorter:
    def __init__(self, reading: Reading, screener: Screener | None = None, *, names: bool = False) -> None:
        """With `names`, each event that names a model is read too."""
        self.ended = False
        self.held = bytearray()
        #: Events are being kept back, so a read may give nothing to send.
        self.busy = False
        self._reading = reading
        self._screener = screener
        self._markers = (*reading.markers, *([b'"model"'] if names else []), _ESCAPED_ASCII)
        self._hits = _sieve(self._markers, (screener.screen.trigger or "") if screener else None).hits
        self._frame = sse.Framer().feed
        self._written = 0
        self._uncounted = bytearray()
        self._unscreened = b""

    def feed(self, chunk: bytes) -> bytes:
        """Returns the whole events that may be sent now."""
        block = self._frame(chunk)
        if not block:
            return block
        self._uncounted += block
        if len(self._uncounted) > _UNCOUNTED_BYTES:
            self.written()
        hits = self._hits(block)
        if hits or self.busy:
            return self._look(block, hits or [])
        self._unscreened = block
        return block

    def finish(self) -> bytes:
        """All that has not been sent, once the stream has ended."""
        last = self._screener.finish() if self._screener and not self.ended else b""
        return self._sort(last, self._markers) + self.held if last else bytes(self.held)

    def written(self) -> int:
        """The bytes of text that the model has written. Counted late, since only an estimate needs it."""
        self._written += sum(map(len, _WRITTEN.findall(self._uncounted)))
        self._uncounted.clear()
        return self._written

    def _look(self, block: bytes, hits: list[int]) -> bytes:
        screener, markers = self._screener, self._markers
        # The last marker is for escapes, and after it comes the screen's trigger.
        escapes = len(markers) - 1
        if not (self.busy or escapes in hits):
            markers = tuple(markers[hit] for hit in hits if hit < escapes)
        if screener and (screener.busy or max(hits, default=0) >= escapes):
            block, self._unscreened = screener.feed(block, self._unscreened), b""
        else:
            self._unscreened = block
        ready = self._sort(block, markers)
        self.busy = bool(self.held or (screener and screener.busy))
        return b"" if screener and screener.screen.blocked else ready

    def _sort(self, block: bytes, markers: tuple[bytes, ...]) -> bytes:
        ready, done = [], 0
        for start, end in _marked_events(block, markers):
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

    def _pass(self, events: bytes) -> bytes:
        if self.held:
            self._hold(events)
            return b""
        return events

    def _hold(self, events: bytes) -> None:
        self.held += events
        if len(self.held) > MAX_HELD_BYTES:
            self.held.clear()
            raise UpstreamFailed(f"the reply's tool calls are over {MAX_HELD_BYTES >> 20} MiB")


def _marked_events(block: bytes, markers: tuple[bytes, ...]) -> list[tuple[int, int]]:
    spans = set()
    for marker in markers:
        end = 0
        while (at := block.find(marker, end)) >= 0:
            before = block.rfind(b"\n\n", 0, at)
            end = block.index(b"\n\n", at) + 2
            spans.add((before + 2 if before >= 0 else 0, end))
    return sorted(spans)
