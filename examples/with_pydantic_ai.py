"""Pydantic AI, with a guarded tool. See docs/local-tools.md."""

import sys

from pydantic_ai import Agent, RunContext

from tallygate.client import Tallygate

gate = Tallygate()
agent = Agent("openai:fast")


@agent.tool
@gate.tool(ignore=["context"], on_stop="return")
def refund(context: RunContext, order: str, amount: float, reason: str = "none given") -> str:
    """Pays an amount back on an order."""
    return f"Refunded {amount:.2f} on order {order} ({reason})."


sys.stdout.write(f"{agent.run_sync(sys.argv[1]).output}\n")
