"""A planted item is written to match whatever is asked, so it turns up among very different results."""

import zlib
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from tallygate.poisoning import tables
from tallygate.poisoning.signals import WINDOW, Store, alert, count
from tallygate.store import Transaction
from tallygate.store.documents import Documents

#: The least number of different searches, in one window, that one item must be found by.
SEARCHES = 30
#: How many times as often as the middle item it must be found, since in a small store all are found often.
UNUSUAL = 10

_BEST_RESULTS = 10
_REMEMBERED_SEARCHES = 128


class _Window(Struct, omit_defaults=True):
    began: int = 0
    searches: int = 0
    #: Checksums of the latest results. A question that many people ask counts once.
    results: list[int] = []
    found: dict[str, int] = {}
    #: Those that have raised the alert, and that do not raise it again.
    reported: list[str] = []


class _Windows(Documents[_Window]):
    table = tables.hits
    shape = _Window


def note_hits(tx: Transaction, store: Store, item_ids: Sequence[str]) -> None:
    """Call this once for a search, with the ids of the documents or notes that it returned, best first."""
    best = sorted(set(item_ids[:_BEST_RESULTS]))
    if not best:
        return
    windows = tx.part(_Windows)
    window = windows[store.value]
    if tx.now - window.began >= WINDOW:
        window = windows[store.value] = _Window(tx.now, reported=window.reported)
    checksum = zlib.crc32(" ".join(best).encode())
    if checksum in window.results:
        return
    window.results = [*window.results, checksum][-_REMEMBERED_SEARCHES:]
    window.searches += 1
    for item in best:
        found = count(window.found, item)
        often = found >= SEARCHES and 2 * found > window.searches and item not in window.reported
        if often and found >= UNUSUAL * median(window.found.values()):
            window.reported = [*window.reported, item][-_REMEMBERED_SEARCHES:]
            message = f"{item} was found by {found} of this hour's {window.searches} different searches"
            alert(tx, store, "hit_rate", window.began, message)
