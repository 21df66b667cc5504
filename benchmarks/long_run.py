"""The CPU time that flow adds to each turn of a long run: `.venv/bin/python -m benchmarks.long_run`."""

import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

from tallygate.app.installation import Installation
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import operator
from tallygate.flow import Flow
from tallygate.store import Home

TURNS = 1000
WINDOW = 100
_PROSE = "The committee met again and agreed to look at the figures once more before the launch. " * 23


async def turns(installation: Installation) -> list[float]:
    """Each turn hears a new 2 KB result, then checks and dispatches a write. Commits are not counted."""
    flow = Flow(installation.database, installation.secrets, installation.vault)
    caller, settings = replace(operator("bench"), run="run_long"), TenantSettings()
    contract = Contract.model_validate({"targets": ["to"]})
    messages: list[object] = [{"role": "user", "content": "Send each report to kim@example.com"}]
    spent = []
    for turn in range(TURNS):
        call = {"id": f"call_{turn}", "function": {"name": "read", "arguments": json.dumps({"page": turn})}}
        page = f"{_PROSE} From u{turn}@example.org, https://example.org/{turn}"
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": page})
        with installation.database.transaction("bench") as tx:
            started = time.process_time()
            heard = await flow.read_request(caller, settings, "chat", {"messages": messages}, {})
            flow.hear(tx, caller, heard)
            targets = flow.targets(
                caller, settings, contract, {"to": "kim@example.com", "body": f"Page {turn}"}
            )
            assert not flow.assess(tx, caller, targets).signals.unvouched
            flow.dispatched(tx, caller, targets, False)
            tx.flush()
            spent.append(time.process_time() - started)
    return spent


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        seconds = asyncio.run(turns(Installation(Home(Path(folder)))))
    for start in (0, (TURNS - WINDOW) // 2, TURNS - WINDOW):
        median = statistics.median(seconds[start : start + WINDOW])
        print(f"turns {start + 1:>4} to {start + WINDOW:>4}: {median * 1e6:,.0f} µs")
