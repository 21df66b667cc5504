import asyncio

from tallygate.flow import naming
from tests.flow.scene import Scene

KIM = "kim@example.com"


def test_a_runs_input_is_hashed_before_its_first_transaction(shared_gateway, monkeypatch):
    run = Scene(shared_gateway, f"Mail {KIM}")
    run.caller = run.start(run.caller)
    requests = asyncio.run(run.flow.requests(run.caller, run.settings))
    monkeypatch.delattr(naming, "named")
    with run.transaction() as tx:
        run.flow.open(tx, run.caller, run.settings, requests)
    assert run.vouches(KIM)
    assert not asyncio.run(run.flow.requests(run.caller, run.settings))
