from types import SimpleNamespace

from tallygate.policy.allowance import BURST_SECONDS, SHARE, Allowance


def test_a_costly_tenant_gets_its_share_and_others_are_not_refused():
    clocks = SimpleNamespace(wall=0.0, cpu=0.0)
    allowance = Allowance(lambda: clocks.wall, lambda: clocks.cpu)
    for _ in range(1000):
        if not (refusal := allowance.overdrawn("greedy")):
            with allowance.charging("greedy"):
                clocks.cpu += 0.1
        clocks.wall += 0.1
        assert allowance.overdrawn("modest") is None
        assert refusal is None or refusal.retry_after == 1
    assert SHARE * clocks.wall <= clocks.cpu <= SHARE * clocks.wall + BURST_SECONDS + 0.2
