"""Token buckets that hold a minute's requests. They live in the accounts, so all workers share them."""

from collections.abc import Sequence
from enum import StrEnum

from tallygate.budget.accounts import Accounts, Payer
from tallygate.core import clock
from tallygate.core.errors import OverLimit
from tallygate.store import Transaction

_MINUTE_NS = 60 * 10**9


class Traffic(StrEnum):
    MODEL = "model"
    TOOL = "tool"


def take_turn(tx: Transaction, payers: Sequence[Payer], traffic: Traffic) -> OverLimit | None:
    """Takes a token from every payer's bucket, or from none of them."""
    accounts = tx.part(Accounts)
    now = tx.now * 10**6
    taken = []
    for payer in payers:
        if rate := payer.caps.requests_per_minute:
            buckets = accounts[payer.subject].full_at
            if buckets.get(traffic, 0) > now + _MINUTE_NS:
                # The clock was set back. No bucket is worse than empty.
                buckets[traffic] = now + _MINUTE_NS
            full_at = max(buckets.get(traffic, 0), now) + _MINUTE_NS // rate
            if full_at - now > _MINUTE_NS:
                setting = "limits.per_minute" if payer.subject.startswith("tool/") else "requests_per_minute"
                return OverLimit(
                    f"{payer.label} is over its rate of {rate} {traffic} calls a minute",
                    retry_after=(full_at - now - _MINUTE_NS) / 10**9,
                    hint=f"the setting is {setting}",
                )
            taken.append((buckets, full_at))
    for buckets, full_at in taken:
        buckets[traffic] = full_at
    return None


def take_from_quota(tx: Transaction, payer: Payer, per_day: int) -> OverLimit | None:
    account, today = tx.part(Accounts)[payer.subject], tx.now // clock.DAY
    used = account.quota[1] if account.quota[0] >= today else 0
    if used >= per_day:
        return OverLimit(
            f"{payer.label} has had its {per_day} calls for today",
            code="quota_exceeded",
            retry_after=((today + 1) * clock.DAY - tx.now) / clock.SECOND,
            hint="the setting is limits.per_day",
        )
    account.quota = (today, used + 1)
    return None
