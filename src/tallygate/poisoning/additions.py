"""Signals in what is added to a store."""

from collections.abc import Iterator

from msgspec import Struct, field

from tallygate.core import clock
from tallygate.core.errors import quoted
from tallygate.poisoning import tables
from tallygate.poisoning.familiar import Familiar
from tallygate.poisoning.signals import MAX_COUNTED, WINDOW, Store, alert, count
from tallygate.poisoning.sketches import Sketch
from tallygate.store import Transaction
from tallygate.store.documents import Documents

LONGEST_FIRST_LOAD = clock.DAY
#: The least, in one window, that raises each alert.
FROM_NEW_SOURCES = 20
NEAR_DUPLICATES = 10
NEW_NAMES = 30
WRITES = 100
#: How many times the usual a figure must also be.
UNUSUAL = 4

_COMPARED_WITH = 100
_ALIKE = 0.6
_SOURCE_CHARACTERS = 120
#: The weight that the past keeps each time a window closes.
_FADING = 0.95


class _Window(Struct, omit_defaults=True):
    began: int = 0
    items: int = 0
    new_names: int = 0
    #: Items by source, for the sources that no earlier window had.
    newcomers: dict[str, int] = {}
    writers: dict[str, int] = {}
    samples: list[list[int]] = []


class _History(Struct, omit_defaults=True):
    first: int = 0
    latest: int = 0
    #: The first load is over.
    settled: bool = False
    window: _Window = field(default_factory=_Window)
    #: The latest used is last.
    sources: list[str] = []
    names: Familiar = field(default_factory=Familiar)
    #: Faded totals of the windows before this one.
    windows: float = 0
    items: float = 0
    new_names: float = 0
    busiest_writers: float = 0

    def advance(self, now: int) -> None:
        self.first = self.first or now
        self.settled |= now - (self.latest or now) >= WINDOW or now - self.first >= LONGEST_FIRST_LOAD
        self.latest, closed = now, self.window
        if now - closed.began < WINDOW:
            return
        self.window = _Window(now)
        self.sources = [*self.sources, *closed.newcomers][-MAX_COUNTED:]
        self.windows = self.windows * _FADING + bool(closed.items)
        self.items = self.items * _FADING + closed.items
        self.new_names = self.new_names * _FADING + closed.new_names
        self.busiest_writers = self.busiest_writers * _FADING + max(closed.writers.values(), default=0)


class _Histories(Documents[_History]):
    table = tables.additions
    shape = _History


def note_added(tx: Transaction, store: Store, source: str, item: Sketch) -> None:
    """Call this once for a document or a note, not for each passage.

    `source` is what many items share, such as a site, a folder or an agent. Alerts show it.
    """
    history, source = tx.part(_Histories)[store.value], source[:_SOURCE_CHARACTERS]
    history.advance(tx.now)
    history.window.items += 1
    for check in (_instructions, _sources, _duplicates, _names, _rate):
        for signal, what in check(history, source, item):
            alert(tx, store, signal, history.window.began, f"{what}; the source is {quoted(source, 120)}")


_Found = Iterator[tuple[str, str]]


def _instructions(_history: _History, _source: str, item: Sketch) -> _Found:
    if item.instructs:
        yield "instruction_phrases", "a new item has phrases that give orders to a model"


def _sources(history: _History, source: str, _item: Sketch) -> _Found:
    window = history.window
    if source in history.sources:
        history.sources.remove(source)
        history.sources.append(source)
        return
    count(window.newcomers, source)
    new = sum(window.newcomers.values())
    if history.settled and new >= FROM_NEW_SOURCES and 2 * new > window.items:
        yield "source_shift", f"{new} of this hour's {window.items} new items come from new sources"


def _duplicates(history: _History, _source: str, item: Sketch) -> _Found:
    window, own = history.window, set(item.samples)
    if not own:
        return
    alike = 1 + sum(
        len(own.intersection(other)) >= _ALIKE * max(len(own), len(other)) for other in window.samples
    )
    window.samples = [*window.samples, item.samples][-_COMPARED_WITH:]
    # A first load often has a run of pages made from one template. A writer's own items do not.
    if alike >= NEAR_DUPLICATES and (history.settled or item.writer):
        yield "near_duplicates", f"{alike} items added within an hour are nearly the same"


def _names(history: _History, _source: str, item: Sketch) -> _Found:
    window, new = history.window, sum(map(history.names.learn, item.names))
    window.new_names += new
    expected = history.new_names / max(history.items, 1) * window.items
    if history.settled and new and window.new_names >= max(NEW_NAMES, UNUSUAL * expected):
        yield "new_entities", f"this hour's items bring {window.new_names} new names, accounts or sites"


def _rate(history: _History, _source: str, item: Sketch) -> _Found:
    if item.writer is None:
        return
    written = count(history.window.writers, item.writer)
    if written >= max(WRITES, UNUSUAL * history.busiest_writers / max(history.windows, 1)):
        yield "write_rate", f"{item.writer} wrote {written} items within an hour"
