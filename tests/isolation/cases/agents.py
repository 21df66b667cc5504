from tallygate.core.callers import Scope
from tests.isolation.gate import Case
from tests.isolation.world import unique
from tests.runtime.shop import declare
from tests.support.waiting import eventually


def an_agent(owner):
    """It has no model, so its runs hand off at once."""
    name = unique("agent")
    declare(owner.gateway, owner.name, **{name: {"instructions": "Help.", "model": "none"}})
    return name


def a_run(owner):
    agent = an_agent(owner)
    owner.key = owner.gateway.key(owner.name, *Scope, users=[owner.user], agents=[agent])
    run = owner.ok("POST", "/runs", {"agent": agent, "input": "Hello."})["id"]
    eventually(lambda: owner.ok("GET", f"/runs/{run}")["hosted"]["status"] == "handed_off")
    return run


CASES = [
    Case("GET /agents", "runs", an_agent),
    Case("GET /runs/{run_id}/events", "runs", a_run),
    Case("POST /runs/{run_id}/continue", "runs", a_run, {"json": {"input": "And now?"}}),
    Case("POST /runs/{run_id}/reply", "runs", a_run, {"json": {"text": "Done."}}),
    Case("POST /runs/{run_id}/pause", "runs", a_run, status=409),
    *(Case(f"POST /runs/{{run_id}}/{verb}", "runs", a_run) for verb in ("resume", "cancel", "takeover")),
]
