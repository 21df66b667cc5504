"""Numbers that one worker keeps. Each is changed from one thread only, so there are no locks."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

Labels = tuple[str, ...]
Series = list[tuple[Labels, list[float]]]


class Counter:
    def __init__(self, name: str, meaning: str, *labels: str) -> None:
        self.name = f"tallygate_{name}"
        self.meaning = meaning
        self.labels = labels
        self.values: defaultdict[Labels, float] = defaultdict(float)

    def series(self) -> Series:
        return [(labels, [value]) for labels, value in list(self.values.items())]


class Gauge(Counter):
    """It may fall, and it dies with its worker."""


class Histogram:
    def __init__(self, name: str, meaning: str, *labels: str, bounds: Sequence[float]) -> None:
        self.name = f"tallygate_{name}"
        self.meaning = meaning
        self.labels = labels
        self.bounds = bounds
        #: A count for each bound, one for what is beyond them, and the sum.
        self._cells: defaultdict[Labels, list[float]] = defaultdict(lambda: [0.0] * (len(bounds) + 2))

    def observe(self, labels: Labels, value: float) -> None:
        cells = self._cells[labels]
        cells[bisect_left(self.bounds, value)] += 1
        cells[-1] += value

    def series(self) -> Series:
        return [(labels, cells.copy()) for labels, cells in list(self._cells.items())]


Instrument = Counter | Histogram
