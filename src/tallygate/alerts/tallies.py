"""What the signals remember between events. Each has a bounded size."""

from collections.abc import Callable
from decimal import Decimal
from typing import TypeVar

import msgspec
from msgspec import Struct

from tallygate.core import clock

#: Sums are kept in so many steps of their period, so the oldest may count for one step too long.
STEPS = 60
MAX_HABITS = 2000
#: A credential that calls no tool for this long is learnt anew.
HABITS_LAST = 30 * clock.DAY


class Tally(Struct):
    expires_at: int = 0
    #: By member or step, when it last grew and how much it counts. The oldest is first.
    marks: dict[str, tuple[int, Decimal]] = {}

    def add(self, time: int, period: int, weight: Decimal) -> Decimal:
        """Returns the sum of the period that ends at `time`."""
        step = str(time * STEPS // period)
        return self._mark(step, time, period, weight + self.marks.get(step, (0, 0))[1])

    def include(self, member: str, time: int, period: int, most: int) -> Decimal:
        """Returns how many different members the period has, up to `most`."""
        if member not in self.marks and len(self.marks) >= most:
            del self.marks[next(iter(self.marks))]
        return self._mark(member, time, period, Decimal(1))

    def _mark(self, name: str, time: int, period: int, weight: Decimal) -> Decimal:
        self.marks.pop(name, None)
        self.marks[name], self.expires_at = (time, weight), time + period
        while self.marks[oldest := next(iter(self.marks))][0] <= time - period:
            del self.marks[oldest]
        return sum((weight for _, weight in self.marks.values()), Decimal())


class Habits(Struct):
    """The tools that one credential has called."""

    expires_at: int = 0
    calls: int = 0
    tools: set[str] = set()

    def is_new(self, tool: str, time: int, learning_calls: int) -> bool:
        """A tool is new once. With more than `MAX_HABITS`, nothing can be called unusual."""
        new = tool not in self.tools and len(self.tools) < MAX_HABITS
        if new:
            self.tools.add(tool)
        self.calls, self.expires_at = self.calls + 1, time + HABITS_LAST
        return new and self.calls > learning_calls


T = TypeVar("T", Tally, Habits)


class Memory:
    """Those that one batch of events touches."""

    def __init__(self, load: Callable[[str], str | None]) -> None:
        self.touched: dict[str, Tally | Habits] = {}
        self._load = load

    def get(self, sort: type[T], name: str) -> T:
        found = self.touched.get(name)
        if isinstance(found, sort):
            return found
        loaded = self.touched[name] = msgspec.json.decode(self._load(name) or "{}", type=sort)
        return loaded
