"""Which switches bear on a tool call."""

from tallygate.actions.action import Action
from tallygate.actions.proposal import Proposal, Ticket, Tool
from tallygate.core.decisions import Verdict
from tallygate.switches import APPROVALS, Kind, Stopped


def check_call(action: Action, tool: Tool, stopped: Stopped) -> None:
    if not stopped:
        return
    stopped.check_caller(action.caller)
    stopped.check_tool(action.server, action.tool)
    if tool.source:
        stopped.check_version(*tool.source)
    if tool.may_write:
        stopped.check_writes()


def check_waiting(proposal: Proposal, for_a_person: bool, stopped: Stopped) -> None:
    check_call(proposal.action, proposal.tool, stopped)
    if for_a_person:
        stopped.check(Kind.QUEUE, APPROVALS)


def check_ticket(ticket: Ticket, stopped: Stopped) -> None:
    """A switch may have been set since the call was judged."""
    if stopped:
        check_waiting(ticket.proposal, ticket.approval is not None, stopped)
        if ticket.proposal.tool.may_write and ticket.decision.verdict is not Verdict.HUMAN:
            stopped.check(Kind.HUMAN_ONLY)
