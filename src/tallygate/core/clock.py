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
#: That far from now, either way, there is still a date.
_LONGEST = 99_999 * _UNITS["w"]


#: What to add to the monotonic clock, in nanoseconds, once this process follows the database's time.
_offset: int | None = None


def now() -> int:
    return now_ns() // 1_000_000


def now_ns() -> int:
    return time.time_ns() if _offset is None else time.monotonic_ns() + _offset


def follow(reading: int, asked: int, answered: int) -> None:
    """Takes the time from another clock, which showed `reading` between two monotonic times.

    All are in nanoseconds. The offset moves no further than the reading demands, so a slow answer changes
    nothing, and a step of the host's own clock is never seen.
    """
    global _offset
    least, most = reading - answered, reading - asked
    _offset = min(max(now_ns() - time.monotonic_ns() if _offset is None else _offset, least), most)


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
    match = re.fullmatch(r"([0-9]{1,11})\s*([smhdw])", text.strip().lower())
    if not match or int(match[1]) * _UNITS[match[2]] > _LONGEST:
        raise Refusal(f"{quoted(text)} is not a duration", hint="write it like 30s, 15m, 12h or 90d")
    return int(match[1]) * _UNITS[match[2]]
