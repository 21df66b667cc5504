"""The geometry of a bar chart, in percent of its box, so that it fits any width without stretching text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

#: Below this share of its cap, spend would be too flat to read on the cap's scale.
_READABLE = 0.2
_TOP, _BOTTOM = 10, 88
_LABELS = 6


class Bar(NamedTuple):
    label: str
    labelled: bool
    value: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    #: Each grid line's value and height.
    grid: list[tuple[int, float]]
    cap: int
    #: None where the cap lies above the chart.
    cap_y: float | None


def bars(values: Sequence[tuple[str, int]], cap: int) -> Chart:
    peak = max(value for _, value in values)
    with_cap = not peak or peak >= cap * _READABLE
    top = _round_up(max(peak, cap if with_cap else 0, 1))
    step, every = 100 / len(values), math.ceil(len(values) / _LABELS)

    def y(value: int) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 2)

    drawn = [
        Bar(
            label,
            n % every == 1,
            value,
            round((n + 0.15) * step, 2),
            y(value),
            round(step * 0.7, 2),
            round(_BOTTOM - y(value), 2),
        )
        for n, (label, value) in enumerate(values)
    ]
    return Chart(
        drawn, [(value, y(value)) for value in (0, top // 2, top)], cap, y(cap) if with_cap else None
    )


def _round_up(value: int) -> int:
    unit: int = 10 ** (len(str(value)) - 1)
    return math.ceil(value / unit) * unit
