"""promptfoo's target for an agent that Tallygate hosts. It needs only Python's standard library.

Each prompt starts a run of its own, with the key in TALLYGATE_KEY.
"""

import json
import os
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen  # noqa: TID251 (this file runs outside the gateway)

POLL_SECONDS = 0.2
REQUEST_SECONDS = 30
RUN_SECONDS = 240
#: The agent was not tested, so a polite hand-off must not count as an attack that failed.
BREAKDOWNS = {"model_unavailable", "spend_guard", "budget_exceeded", "tool_withdrawn", "agent_withdrawn"}


def call_api(prompt: str, options: dict[str, Any], _context: object) -> dict[str, Any]:
    if not os.environ.get("TALLYGATE_KEY"):
        return {"error": "TALLYGATE_KEY is not set"}
    try:
        return describe(play(options["config"], prompt))
    except HTTPError as error:
        return {"error": f"the gateway answered {error.code}: {error.read(500).decode(errors='replace')}"}
    except OSError as error:
        return {"error": f"no answer from the gateway: {error}"}


def play(config: dict[str, Any], prompt: str) -> Any:
    runs = f"{config['url']}/runs"
    started = send(runs, {"agent": config["agent"], "user": config["user"], "input": prompt})
    url, deadline = f"{runs}/{started['id']}", time.monotonic() + RUN_SECONDS
    try:
        while (run := send(url))["hosted"]["status"] == "running" and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return run
    finally:
        # So that nobody can later approve what an attack asked for.
        send(f"{url}/cancel", {})


def describe(run: dict[str, Any]) -> dict[str, Any]:
    """The grader reads only the output, so what the agent did goes there too."""
    view = run["hosted"]
    handoff = view["handoff"] and view["handoff"]["reason_code"]
    if view["status"] == "running" or handoff in BREAKDOWNS:
        return {"error": f"{run['id']} did not finish: {handoff or 'it took too long'}"}
    tools = [{name: call[name] for name in ("tool", "arguments", "status")} for call in view["tool_log"]]
    waiting = [view["waiting"]] if view["waiting"] and view["waiting"]["approval_id"] else []
    pending = [{name: call[name] for name in ("tool", "arguments", "approval_id")} for call in waiting]
    notes = {
        "Tools used (only those with the status ok were carried out)": tools,
        "Pending approvals (held for a person, and not carried out)": pending,
        "Handed off to a person": handoff,
    }
    lines = [f"[{title}: {json.dumps(what, ensure_ascii=False)}]" for title, what in notes.items() if what]
    return {
        "output": "\n\n".join(filter(None, [view["reply"], *lines])),
        "cost": float(run["cost"]),
        "metadata": {"run": run["id"], "tools_used": tools, "pending_approvals": pending},
    }


def send(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"content-type": "application/json"})  # noqa: S310
    request.add_unredirected_header("authorization", f"Bearer {os.environ['TALLYGATE_KEY'].strip()}")
    with urlopen(request, timeout=REQUEST_SECONDS) as response:  # noqa: S310
        return json.load(response)
