from decimal import Decimal

from tallygate.alerts.tallies import STEPS, Tally

PERIOD = 60_000


def test_a_sum_slides_and_stays_small():
    tally = Tally()
    totals = [tally.add(time, PERIOD, Decimal(1)) for time in range(0, 3 * PERIOD, 100)]
    assert 600 <= totals[-1] <= 610 and len(tally.marks) <= STEPS + 1
    assert tally.add(5 * PERIOD, PERIOD, Decimal(2)) == 2


def test_members_count_once_and_no_more_are_kept_than_the_threshold():
    tally = Tally()
    assert [tally.include(member, 0, PERIOD, 3) for member in "aabcde"] == [1, 1, 2, 3, 3, 3]
    assert tally.include("a", PERIOD, PERIOD, 3) == 1
