"""Applies a screen to a reply.

In a stream, an event waits while its text could be part of a finding, and later ones wait behind it. One that
needed no change goes out with the bytes that it came with.
"""

from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache

from tallygate.core import jsonio, sse
from tallygate.core.errors import UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.guard import Screen
from tallygate.guard.screen import edited
from tallygate.models.wording import Lane, Spot, Wording
from tallygate.scan.sieve import Pattern

MAX_WAITING_BYTES = 64 * 2**20
#: Undecided text that is longer is looked at again only when it has grown by an eighth, to stay linear.
_ALWAYS_RESCANNED_BYTES = 1024
#: ASCII that is spelled with escapes would hide from the trigger.
_ESCAPED_ASCII = r"\\u00[2-7]"
_DONE = b"[DONE]"


@lru_cache(maxsize=8)
def _trigger(pattern: str | None) -> Pattern:
    return Pattern(f"{pattern}|{_ESCAPED_ASCII}" if pattern else "")


def screened(body: bytes, screen: Screen, wording: Wording) -> bytes:
    """A whole reply."""
    if not _trigger(screen.trigger).search(body):
        return body
    reply = jsonio.parse_object(body, "the provider's reply")
    changes = [_screen_whole(spot, screen) for spot in wording.in_reply(reply)]
    return jsonio.encode(reply) if any(changes) else body


def _screen_whole(spot: Spot, screen: Screen) -> bool:
    text = screen.whole(spot.text, cited=spot.cited)
    if changed := text != spot.text:
        spot.rewrite(text)
    return changed


@dataclass(slots=True)
class _Piece:
    """The text of one event, of which `left` bytes are undecided and the rest came out as `decided`."""

    spot: Spot
    left: int
    decided: bytes = b""


@dataclass(slots=True)
class _Waiting:
    frame: bytes
    name: bytes = b""
    event: Json = field(default_factory=dict)
    pieces: list[_Piece] = field(default_factory=list)
    changed: bool = False


class _Text:
    """The undecided end of one lane."""

    def __init__(self) -> None:
        #: The last character that was decided, if a word goes on from it.
        self.before = b""
        self.pieces: deque[_Piece] = deque()
        self._undecided = bytearray()
        self._due = 0

    def add(self, spot: Spot) -> _Piece:
        text = spot.text.encode()
        self._undecided += text
        self.pieces.append(_Piece(spot, len(text)))
        return self.pieces[-1]

    def follow(self, decided: bytes) -> None:
        self.before = decided[-1:] if decided[-1:].isalnum() else b""

    def settle(self, screen: Screen, *, final: bool) -> None:
        if not self.pieces or (len(self._undecided) < self._due and not final):
            return
        text, at = self.before + self._undecided, len(self.before)
        cut, edits = screen.settle(text, at, final=final)
        del self._undecided[: cut - at]
        while at < cut:
            piece = self.pieces[0]
            end = min(at + piece.left, cut)
            piece.decided += edited(text, at, end, edits)
            piece.left -= end - at
            at = end
            if not piece.left:
                self.pieces.popleft()
        self.follow(text[:cut])
        left = len(self._undecided)
        self._due = left + left // 8 if left > _ALWAYS_RESCANNED_BYTES else 0


class Screener:
    def __init__(self, screen: Screen, wording: Wording) -> None:
        self.screen = screen
        #: While this is false, events in which the trigger does not occur may go around it.
        self.busy = False
        self._wording = wording
        self._trigger = _trigger(screen.trigger)
        self._texts: dict[Lane, _Text] = {}
        self._queue: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._added = 0
        self._unread = b""

    def feed(self, block: bytes, went_around: bytes) -> bytes:
        """Takes and returns whole events. `went_around` are the last that it was not given."""
        self._unread = went_around or self._unread
        ready, done = [], 0
        while done < len(block):
            start = done if self._queue else self._next_to_read(block, done)
            if start > done:
                self._unread = block[done:start]
                ready.append(self._numbered(self._unread))
            if start == len(block):
                break
            end = block.find(b"\n\n", start)
            done = len(block) if end < 0 else end + 2
            self._take(block[start:done])
            ready += self._release()
        ready.append(self._release_start())
        self.busy = bool(self._queue or self._added or self.screen.blocked)
        return b"".join(ready)

    def finish(self) -> bytes:
        for text in self._texts.values():
            text.settle(self.screen, final=True)
        return b"".join(self._release())

    def _next_to_read(self, block: bytes, done: int) -> int:
        """Where the next event with the trigger in it starts, or the end."""
        match = self._trigger.search(block, done)
        if match is None:
            return len(block)
        before = block.rfind(b"\n\n", done, match.span()[0])
        return done if before < 0 else before + 2

    def _take(self, frame: bytes) -> None:
        self._catch_up()
        self._waiting_bytes += len(frame)
        if self._waiting_bytes > MAX_WAITING_BYTES:
            self._queue.clear()
            raise UpstreamFailed(f"over {MAX_WAITING_BYTES >> 20} MiB of the reply could not be checked")
        name, data = sse.parse(frame)
        waiting = _Waiting(frame, name, _event(data))
        self._queue.append(waiting)
        for spot in self._wording.in_event(waiting.event):
            if spot.lane is None:
                waiting.changed |= _screen_whole(spot, self.screen)
            else:
                waiting.pieces.append(self._text(spot.lane).add(spot))
        for lane, text in list(self._texts.items()):
            ends = data.strip() == _DONE or self._wording.ends(waiting.event, lane)
            text.settle(self.screen, final=ends)
            if ends:
                del self._texts[lane]

    def _catch_up(self) -> None:
        """Whether the next text starts a word depends on the last event that was let through unread."""
        if self._unread:
            last, self._unread = self._unread.rstrip(b"\n").rpartition(b"\n\n")[2], b""
            self._texts.clear()
            for spot in self._wording.in_event(_event(sse.parse(last).data)):
                if spot.lane:
                    self._text(spot.lane).follow(spot.text.encode())

    def _text(self, lane: Lane) -> _Text:
        return self._texts.get(lane) or self._texts.setdefault(lane, _Text())

    def _release(self) -> list[bytes]:
        ready = []
        while self._queue and not any(piece.left for piece in self._queue[0].pieces):
            waiting = self._queue.popleft()
            self._waiting_bytes -= len(waiting.frame)
            ready.append(self._spelled(waiting))
        return ready

    def _release_start(self) -> bytes:
        """Splits the first event that waits, if it has decided words in front of the undecided ones."""
        if not self._queue or not any(piece.decided.strip() for piece in self._queue[0].pieces):
            return b""
        waiting = self._queue[0]
        if len(waiting.pieces) > 1:
            return b""
        piece = waiting.pieces[0]
        sequel = self._wording.sequel(waiting.event, piece.spot)
        start = self._spelled(waiting)
        self._added += 1
        piece.spot, piece.decided = next(self._wording.in_event(sequel)), b""
        name = waiting.name and str(sequel.get("type", waiting.name.decode(errors="replace"))).encode()
        self._queue[0] = _Waiting(waiting.frame, name, sequel, [piece], changed=True)
        return start

    def _spelled(self, waiting: _Waiting) -> bytes:
        for piece in waiting.pieces:
            if (text := piece.decided.decode()) != piece.spot.text:
                piece.spot.rewrite(text)
                waiting.changed = True
        if waiting.changed:
            return self._numbered(sse.write(jsonio.encode(waiting.event), waiting.name))
        return self._numbered(waiting.frame)

    def _numbered(self, frame: bytes) -> bytes:
        return self._wording.renumbered(frame, self._added) if self._added else frame


def _event(data: bytes) -> Json:
    return {} if data.strip() in (b"", _DONE) else jsonio.parse_object(data, "an event from the provider")
