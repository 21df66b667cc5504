"""Time is integer milliseconds since the epoch, in UTC, wherever it is stored."""

import re
import time
from datetime import UTC, datetime
from functools import lru_cache

from tallygate.core.errors import Refusal, quoted

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def now() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(moment: int) -> datetime:
    return datetime.fromtimestamp(moment / SECOND, UTC)


def from_datetime(moment: datetime) -> int:
    """A time with no zone is read as UTC."""
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * SECOND)


@lru_cache(maxsize=8)
def iso(moment: int) -> str:
    return to_datetime(moment).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@lru_cache(maxsize=8)
def month_bounds(day: int) -> tuple[int, int]:
    """The start and end of the calendar month that holds `day`, counted from the epoch."""
    start = to_datetime(day * DAY).replace(day=1)
    end = start.replace(year=start.year + start.month // 12, month=start.month % 12 + 1)
    return from_datetime(start), from_datetime(end)


def parse_duration(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,5})\s*([smhdw])", text.strip().lower())
    if not match:
        raise Refusal(f"{quoted(text)} is not a duration", hint="write it like 30s, 15m, 12h or 90d")
    return int(match[1]) * _UNITS[match[2]]
