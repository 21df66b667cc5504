"""What the signals share."""

from enum import StrEnum

from tallygate.alerts import raise_alert
from tallygate.core import clock
from tallygate.store import Transaction

WINDOW = clock.HOUR
#: How many names one tally holds.
MAX_COUNTED = 256


class Store(StrEnum):
    KNOWLEDGE = "knowledge"
    MEMORY = "memory"


def alert(tx: Transaction, store: Store, signal: str, window: int, message: str) -> None:
    """Once in a window, however long the cause goes on."""
    raise_alert(tx, f"poisoning.{signal}", f"{store}: {message}", occasion=f"{store}/{window}")


def count(tally: dict[str, int], name: str) -> int:
    """A full tally drops its smallest count, so the frequent names stay and no count is too high."""
    if name not in tally and len(tally) >= MAX_COUNTED:
        del tally[min(tally, key=tally.__getitem__)]
    tally[name] = tally.get(name, 0) + 1
    return tally[name]
