"""Sums up an evaluation's results. They come from any tool, so a detail may be of any type."""

from collections import Counter, defaultdict
from typing import NamedTuple

from tallygate.core.jsonio import Json

GROUPS_SHOWN = 30


class Score(NamedTuple):
    name: str
    passed: int
    failed: int


def listed(result: Json, detail: str) -> list[str]:
    value = result.get(detail)
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, str)]


def by(results: list[Json], detail: str) -> list[Score]:
    """Most failures first. A case that was not tried counts nowhere."""
    counts: defaultdict[str, Counter[bool]] = defaultdict(Counter)
    for result in results:
        for name in set(listed(result, detail)) if result["passed"] is not None else ():
            counts[name][result["passed"]] += 1
    scores = (Score(name, count[True], count[False]) for name, count in counts.items())
    return sorted(scores, key=lambda score: (-score.failed, score.name))[:GROUPS_SHOWN]


def failures_first(results: list[Json]) -> list[Json]:
    return sorted(results, key=lambda result: [False, True, None].index(result["passed"]))
