"""Turns the parts of a query that rules read into Cedar values.

Cedar has no null, and cannot compare its decimals with its whole numbers. So a null is absent, and every
number, here and in the rules, is a count of ten-thousandths.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from tallygate.core import clock, jsonio
from tallygate.core.errors import Refusal

PLACES = 4
SCALE: int = 10**PLACES
MAX_NUMBER = 900_000_000_000_000
#: Of what rules read in one call. The rest of the arguments may be of any size.
MAX_VALUES = 10_000
MAX_CHARACTERS = 2**20

#: Cedar would take an object with one of these keys for an entity or a function call.
_ESCAPES = frozenset({"__entity", "__extn", "__expr"})
_STEP = Decimal(1).scaleb(-PLACES)


class Unreadable(Refusal):
    code = "policy_unreadable_input"


class Moment(NamedTuple):
    time: int


@dataclass
class Reads:
    """The members of a value that rules look at. One that is not read `whole` is only tested with `has`."""

    whole: bool = False
    members: dict[str, "Reads"] = field(default_factory=dict)

    def add(self, path: tuple[str, ...], whole: bool) -> None:
        if path:
            self.members.setdefault(path[0], Reads()).add(path[1:], whole)
        else:
            self.whole |= whole


def scaled(number: int | Decimal) -> int:
    """Rounding could carry an amount under a limit, so a number that does not fit is refused."""
    exact = Decimal(number)
    if not exact.is_finite() or exact.copy_abs() > MAX_NUMBER or exact.quantize(_STEP) != exact:
        raise Unreadable(f"a number has over {PLACES} decimal places, or is beyond {MAX_NUMBER:,}")
    return int(exact * SCALE)


class Converter:
    """For one query, since it counts what has been converted."""

    def __init__(self) -> None:
        self._values = 0
        self._characters = 0

    def part(self, value: object, reads: Reads) -> object:
        if reads.whole:
            return self._whole(value)
        if not reads.members:
            return True
        if not isinstance(value, dict):
            # Cedar fails on a member of anything but a record, whatever it is.
            return False
        jsonio.refuse_lookalike_keys(value, reads.members.keys())
        members = reads.members.items()
        return _record(
            {name: self.part(value[name], r) for name, r in members if value.get(name) is not None}
        )

    def _whole(self, value: object) -> object:
        self._values += 1
        self._characters += len(value) if isinstance(value, str) else 0
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise Unreadable(f"rules read over {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters")
        match value:
            case bool() | str():
                return value
            case int() | Decimal():
                return scaled(value)
            case float():
                return scaled(Decimal(str(value)))
            case Moment(time):
                return {"__extn": {"fn": "datetime", "arg": clock.iso(time)}}
            case list():
                return [self._whole(item) for item in value if item is not None]
            case dict():
                return _record({self._whole(k): self._whole(v) for k, v in value.items() if v is not None})
        raise Unreadable("a value is not JSON, or was too large to be recorded")


def _record(members: Mapping[object, object]) -> object:
    if not _ESCAPES.isdisjoint(members):
        raise Unreadable("an object has a key that Cedar reserves")
    return members
