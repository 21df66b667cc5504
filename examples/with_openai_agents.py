"""The OpenAI Agents SDK, with a guarded tool. See docs/local-tools.md."""

import sys

from agents import Agent, Runner, function_tool, set_tracing_disabled

from tallygate.client import Tallygate

gate = Tallygate()
# Traces would go to OpenAI, with the gateway's key.
set_tracing_disabled(True)


@function_tool
@gate.tool(on_stop="return")
async def refund(order: str, amount: float, reason: str = "none given") -> str:
    """Pays an amount back on an order."""
    return f"Refunded {amount:.2f} on order {order} ({reason})."


agent = Agent(name="support", model="fast", tools=[refund])
sys.stdout.write(f"{Runner.run_sync(agent, sys.argv[1]).final_output}\n")
