"""Applies checks to a text, whole or as it is being written, and counts what they find."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from tallygate.config.guard import Handling
from tallygate.guard.masks import mask
from tallygate.scan import Spot


class Finder(Protocol):
    """See `scan.Shapes`."""

    def find(self, text: bytes, start: int = 0) -> Iterable[Spot]: ...

    def unfinished(self, text: bytes, start: int = 0) -> int: ...


class Check(NamedTuple):
    finder: Finder
    handling: Handling
    #: It judges what the model says, and so not a source that the provider quotes.
    own_words: bool = False


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


class Screen:
    def __init__(self, checks: Sequence[Check], trigger: str | None = None) -> None:
        #: A pattern. JSON in which it does not occur needs no look. None: all text does.
        self.trigger = trigger
        self.blocked = False
        self._checks = checks
        # A reply may repeat its text, so each value counts once.
        self._found: set[tuple[str, bytes]] = set()

    @property
    def findings(self) -> dict[str, int]:
        return dict(Counter(kind for kind, _ in self._found)) if self._found else {}

    def whole(self, text: str, *, cited: bool = False) -> str:
        data = text.encode()
        _, edits = self.settle(data, 0, final=True, cited=cited)
        return edited(data, 0, len(data), edits).decode() if edits else text

    def settle(self, text: bytes, start: int, *, final: bool, cited: bool = False) -> tuple[int, list[Edit]]:
        """How far `text` is decided whatever follows, and the edits up to there, in order."""
        cut = len(text) if final else min(check.finder.unfinished(text, start) for check in self._checks)
        if cut == start:
            return cut, []
        checks = [check for check in self._checks if not check.own_words] if cited else self._checks
        found = [(each, handling) for finder, handling, _ in checks for each in finder.find(text, start)]
        for finding, _ in sorted(found, key=lambda pair: -pair[0].end):
            if finding.lead < cut < finding.end:
                cut = finding.lead
        edits: list[Edit] = []
        for finding, handling in sorted(found, key=lambda pair: (pair[0].start, -pair[0].end)):
            if finding.end > cut:
                continue
            self._found.add((finding.kind, text[finding.start : finding.end]))
            self.blocked |= handling == "block"
            if handling == "flag":
                continue
            if edits and finding.start < edits[-1].end:
                edits[-1] = edits[-1]._replace(end=max(finding.end, edits[-1].end))
            else:
                edits.append(Edit(finding.start, finding.end, mask(finding.kind).encode()))
        return cut, edits


def edited(text: bytes, start: int, end: int, edits: Iterable[Edit]) -> bytes:
    """That stretch of the text. A mask goes into the stretch in which its finding starts."""
    parts: list[bytes] = []
    done = start
    for edit in edits:
        if edit.start >= end:
            break
        if edit.start >= start:
            parts += (text[done : edit.start], edit.text)
        done = max(done, edit.end)
    return b"".join([*parts, text[done:end]])
