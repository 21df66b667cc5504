"""Sends a call whose intent is committed, and finds out as well as it can what became of it."""

import asyncio
from dataclasses import dataclass

from msgspec.structs import replace

from tallygate.actions import arguments, claims
from tallygate.actions.action import Action, Ending, Outcome, parsed
from tallygate.actions.directory import Directory
from tallygate.actions.lookups import Lookups
from tallygate.actions.proposal import Ticket
from tallygate.actions.valves import Valves
from tallygate.config.contracts import Contract
from tallygate.core import results
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json

KEY_IN_META = "tallygate/idempotency_key"
FIRST_PAUSE_SECONDS = 0.1

_NOT_AS_EXPECTED = UpstreamFailed("its final state is not what was expected", code="final_state_mismatch")


def known_about(contract: Contract, sent: Json, operation: str | None) -> Json:
    """What a look-up about this write can refer to."""
    return {"args": sent, "key": sent.get(claims.key_argument(contract)) or operation}


@dataclass(frozen=True)
class Delivery:
    directory: Directory
    lookups: Lookups
    valves: Valves

    async def deliver(self, ticket: Ticket) -> Outcome:
        proposal = ticket.proposal
        action, contract = _as_sent(ticket), proposal.tool.contract
        known = known_about(contract, proposal.arguments, ticket.operation)
        # Once a write may have happened, only a success can say more than that.
        lost = Outcome(Ending.UNKNOWN, UpstreamFailed("an earlier try was lost")) if ticket.again else None
        for retries_left in range(contract.limits.retries, -1, -1):
            outcome = await self._send(ticket, action)
            if lost and outcome.ending is not Ending.OK:
                outcome = lost
            if proposal.writes and outcome.ending is Ending.UNKNOWN:
                lost = outcome
                if contract.reconcile and await self.lookups.took_effect(
                    action.caller, action.server, contract.reconcile, known
                ):
                    return Outcome(Ending.RECONCILED, {})
            if not (
                retries_left and _may_retry(outcome, contract) and await self._pause(ticket, retries_left)
            ):
                break
        if contract.final_state and outcome.ending is Ending.OK and isinstance(outcome.answer, dict):
            known["result"] = results.data(parsed(outcome.answer))
            if not await self.lookups.is_as_expected(
                action.caller, action.server, contract.final_state, known
            ):
                return Outcome(Ending.UNKNOWN, _NOT_AS_EXPECTED)
        return outcome

    async def _send(self, ticket: Ticket, action: Action) -> Outcome:
        tool = ticket.proposal.tool
        seconds = tool.contract.limits.timeout
        try:
            outcome = await (
                asyncio.wait_for(tool.execute(action), seconds) if seconds else tool.execute(action)
            )
        except TimeoutError:
            outcome = Outcome(
                Ending.UNKNOWN, UpstreamFailed(f"it took over {seconds:g} s", code="upstream_timeout")
            )
        self.valves.note(action, outcome)
        return outcome

    async def _pause(self, ticket: Ticket, retries_left: int) -> bool:
        """False if a switch has been set in the meantime."""
        proposal = ticket.proposal
        await asyncio.sleep(FIRST_PAUSE_SECONDS * 2 ** (proposal.tool.contract.limits.retries - retries_left))
        try:
            await self.directory.check_switches(
                proposal.action.caller, proposal.action.server, writes=proposal.writes
            )
        except Refusal:
            return False
        return True


def _may_retry(outcome: Outcome, contract: Contract) -> bool:
    """The retry matrix. A server's own answer, and a refusal by the gateway, are never tried again."""
    if not isinstance(outcome.answer, UpstreamFailed):
        return False
    if outcome.ending is Ending.NOT_DELIVERED:
        return True
    if contract.effect == "read":
        return outcome.answer.code != "upstream_timeout"
    return contract.idempotency.deduplicates


def _as_sent(ticket: Ticket) -> Action:
    """The checked arguments, with the key and the precondition that the contract asks for."""
    proposal = ticket.proposal
    action, contract, added = proposal.action, proposal.tool.contract, {}
    if not proposal.writes:
        return action
    key = known_about(contract, proposal.arguments, ticket.operation)["key"]
    if contract.idempotency.argument:
        added[contract.idempotency.argument] = key
    if contract.resource and contract.resource.precondition and proposal.found:
        added[contract.resource.precondition] = proposal.found.version
    return replace(arguments.with_members(action, added), meta={**action.meta, KEY_IN_META: key})
