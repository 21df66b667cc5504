"""The arithmetic of the caps, on a clock that the test moves."""

from hypothesis import given
from hypothesis import strategies as st

from tallygate.budget import Ask, Payer, Spent, holds
from tallygate.budget.accounts import TENANT, Account
from tallygate.core import clock
from tallygate.core.callers import Caps

NEW_YEAR = 1_798_761_600_000
CAP = 1000


def try_to_spend(account, amount, now):
    account.advance(now)
    rooms = holds.rooms([Payer(TENANT, Caps(month=10 * CAP, hour=CAP))], {TENANT: account})
    verdict = holds.fit(Ask(amount, 0, 1, 1), rooms, now, may_wait=False)
    if not isinstance(verdict, Spent):
        account.spend(amount, now)
    return verdict


@given(st.lists(st.tuples(st.integers(0, 20 * clock.MINUTE), st.integers(1, CAP)), max_size=60))
def test_no_sixty_minutes_pass_the_cap_and_a_refusal_says_when_there_is_room(steps):
    account, now, spent = Account(), NEW_YEAR - 2 * clock.HOUR, []
    for wait, amount in steps:
        now += wait
        verdict = try_to_spend(account, amount, now)
        if isinstance(verdict, Spent) and verdict.code == "spend_guard":
            now += round(verdict.retry_after * clock.SECOND)
            verdict = try_to_spend(account, amount, now)
            assert verdict == 1
        if verdict == 1:
            spent.append((now, amount))
            assert sum(cost for at, cost in spent if at >= now - clock.HOUR) <= CAP


def test_a_new_month_resets_the_budget_but_not_the_hour():
    account = Account()
    try_to_spend(account, CAP, NEW_YEAR - clock.MINUTE)
    assert try_to_spend(account, 1, NEW_YEAR).code == "spend_guard"
    assert (account.month, account.calls) == (0, 0)
