"""Places a model's boundaries in three columns: the busiest, those that call it, and those that it calls."""

import textwrap
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tallygate.threats.schema import Model

LINE = 16
COLUMN, GUTTER, MARGIN = 210, 150, 50
WIDTH = 3 * COLUMN + 2 * GUTTER + 2 * MARGIN

_PAD, _GAP, _PORT = 12, 16, 24
_CHARACTERS = 24

Point = tuple[float, float]


@dataclass
class Box:
    x: float
    y: float
    width: float
    height: float
    lines: list[str]

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Link(NamedTuple):
    """A Bézier curve's four points."""

    start: Point
    leaving: Point
    arriving: Point
    end: Point


class Layout:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._homes = {part: name for name, one in model.boundaries.items() for part in one.components}
        self._columns = self._choose_columns()
        self._ports = self._gather_ports()
        self.boundaries: dict[str, Box] = {}
        self.components: dict[str, Box] = {}
        heights = [self._stack(column, 0) for column in range(3)]
        self.height = max(heights) + _GAP
        for column, height in enumerate(heights):
            self._stack(column, (self.height - height + _GAP) / 2)
        self.links = self._link()

    def _choose_columns(self) -> dict[str, int]:
        flows = self._model.flows.values()
        sent = Counter(self._homes[flow.source] for flow in flows)
        received = Counter(self._homes[flow.target] for flow in flows)
        [(busiest, _)] = (sent + received).most_common(1)
        sides = {name: 0 if sent[name] > received[name] else 2 for name in self._model.boundaries}
        return sides | {busiest: 1}

    def _gather_ports(self) -> dict[tuple[str, int], list[tuple[str, int, str]]]:
        """By component and side (-1 or 1): the flows that touch it, with which end, and their far ends."""
        ports = defaultdict(list)
        for name, flow in self._model.flows.items():
            for end, (near, far) in enumerate([(flow.source, flow.target), (flow.target, flow.source)]):
                here, there = (self._columns[self._homes[part]] for part in (near, far))
                leftward = there < here or (there == here and here < 2)
                ports[near, -1 if leftward else 1].append((name, end, far))
        return dict(ports)

    def _stack(self, column: int, y: float) -> float:
        x = MARGIN + column * (COLUMN + GUTTER)
        for name, boundary in self._model.boundaries.items():
            if self._columns[name] != column:
                continue
            top, heading = y, textwrap.wrap(boundary.title, _CHARACTERS)
            y += len(heading) * LINE + _GAP
            for part, title in boundary.components.items():
                lines = textwrap.wrap(title, _CHARACTERS)
                ports = max(len(self._ports.get((part, side), ())) for side in (-1, 1))
                height = max(len(lines) * LINE + _GAP, ports * _PORT)
                self.components[part] = Box(x + _PAD, y, COLUMN - 2 * _PAD, height, lines)
                y += height + _PAD
            self.boundaries[name] = Box(x, top, COLUMN, y - top, heading)
            y += _GAP
        return y

    def _link(self) -> dict[str, Link]:
        """The ports of a side are in the order of their far ends, so that few links cross."""
        ends: dict[tuple[str, int], tuple[Point, Point]] = {}
        for (part, side), ports in self._ports.items():
            box = self.components[part]
            x = box.x + (box.width if side > 0 else 0)
            for place, (name, end, far) in enumerate(
                sorted(ports, key=lambda p: self.components[p[2]].middle)
            ):
                y = box.y + box.height * (place + 0.5) / len(ports)
                reach = MARGIN if self.components[far].x == box.x else GUTTER / 2
                ends[name, end] = (x, y), (x + side * reach, y)
        return {name: Link(*ends[name, 0], *ends[name, 1][::-1]) for name in self._model.flows}
