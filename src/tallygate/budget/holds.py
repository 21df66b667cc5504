"""Decides how much output a call may have under the caps. Nothing here does I/O."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tallygate.budget.accounts import TENANT, Account, Payer, leaves_window_at
from tallygate.core import clock
from tallygate.core.errors import OverLimit
from tallygate.core.money import to_text

#: A reply cut shorter than this fails a coding agent's turn, and is worse than a refusal.
MIN_LOWERED_OUTPUT = 8000
_RETRY_AFTER_HOLDS = 5


class CapReached(OverLimit):
    def __init__(self, room: "Room", message: str, retry_after: float, hint: str | None = None) -> None:
        code = "budget_exceeded" if room.monthly else "spend_guard"
        super().__init__(message, code=code, retry_after=retry_after, hint=hint)
        self.subject = room.payer.subject


class Spent(CapReached):
    """The money is gone, so trying again before `retry_after` is useless."""


class Ask(NamedTuple):
    """The most that a call can cost, as a function of its output limit."""

    #: Input and provider-side tools, in nano-units.
    fixed: int
    #: Nano-units for a million tokens of output limit.
    output_rate: int
    #: The output limit that the request has, and the route's own.
    wanted: int
    usual: int
    #: The provider rejects the request with a limit below this.
    needed: int = 0

    def cost(self, limit: int) -> int:
        return self.fixed - (-self.output_rate * limit // 10**6)


class Room(NamedTuple):
    """What is left under one cap."""

    payer: Payer
    account: Account
    monthly: bool
    cap: int
    #: Before the open holds are taken off.
    unspent: int

    @property
    def free(self) -> int:
        return self.unspent - self.account.held


def rooms(payers: Sequence[Payer], accounts: Mapping[str, Account]) -> list[Room]:
    found = []
    for payer in payers:
        account, caps = accounts[payer.subject], payer.caps
        if caps.month is not None:
            found.append(Room(payer, account, True, caps.month, caps.month - account.month))
        if caps.hour is not None and payer.enforce_hour:
            found.append(Room(payer, account, False, caps.hour, caps.hour - account.hour))
    return found


def fit(ask: Ask, left: Sequence[Room], now: int, may_wait: bool) -> int | CapReached | None:
    """The output limit to hold for, a refusal, or None to wait for other holds to settle."""
    free = min([room.free for room in left])
    if ask.cost(ask.wanted) <= free:
        return ask.wanted
    usual = min(ask.wanted, max(ask.usual, ask.needed))
    if ask.cost(usual) <= free:
        return usual
    least = ask.cost(min(usual, max(MIN_LOWERED_OUTPUT, ask.needed)))
    unspent = min(room.unspent for room in left)
    if may_wait and (ask.cost(usual) <= unspent or free < least <= unspent):
        return None
    if least <= free:
        return (free - ask.fixed) * 10**6 // ask.output_rate
    spent = [_spent(room, ask, least, now) for room in left if room.unspent < least]
    if spent:
        return max(spent, key=lambda refusal: (refusal.code == "budget_exceeded", refusal.retry_after))
    room = min(left, key=lambda room: room.free)
    return CapReached(room, f"calls in progress hold what is left of {_cap_name(room)}", _RETRY_AFTER_HOLDS)


def _spent(room: Room, ask: Ask, needed: int, now: int) -> Spent:
    hourly = "hourly_fraction" if room.payer.subject == TENANT else "hourly_budget"
    setting = "monthly_budget" if room.monthly else hourly
    cost = f"this call could cost {to_text(needed)}"
    if needed > room.cap:
        message = f"{cost}, which is more than {_cap_name(room)}"
        less = (
            "send less input, or set the route's context_window"
            if 2 * ask.fixed > needed
            else "ask for less output"
        )
        hint = f"{less}, or raise {setting}"
    else:
        message = f"{cost}, and {to_text(max(room.unspent, 0))} is left of {_cap_name(room)}"
        hint = f"come back at {clock.iso(_fits_at(room, needed, now))}, or raise {setting}"
    return Spent(room, message, (_fits_at(room, needed, now) - now) / clock.SECOND, hint)


def _fits_at(room: Room, needed: int, now: int) -> int:
    if room.monthly:
        return clock.month_bounds(now // clock.DAY)[1]
    for minute, amount in room.account.minutes:
        needed -= amount
        if needed <= room.unspent:
            return leaves_window_at(minute)
    return now + clock.HOUR


def _cap_name(room: Room) -> str:
    return f"{room.payer.label}'s {'monthly budget' if room.monthly else 'hourly cap'} of {to_text(room.cap)}"
