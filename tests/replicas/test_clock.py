import time

from tallygate.core import clock

HOUR = 3600 * 10**9


def test_a_slow_answer_does_not_move_the_clock_and_a_step_of_the_database_does(monkeypatch):
    monkeypatch.setattr(clock, "_offset", None)
    monkeypatch.setattr(time, "monotonic_ns", lambda: 100)
    clock.follow(HOUR, asked=100, answered=100)
    clock.follow(HOUR - 40, asked=10, answered=100)
    assert clock.now_ns() == HOUR
    clock.follow(2 * HOUR, asked=100, answered=100)
    assert clock.now_ns() == 2 * HOUR
