"""Sends a call whose intent is committed, and finds out as well as it can what became of it."""

import asyncio
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tallygate.actions import arguments, switching
from tallygate.actions.action import Action, Ending, Outcome, parsed
from tallygate.actions.directory import Directory
from tallygate.actions.lookups import Lookups
from tallygate.actions.proposal import Ticket
from tallygate.actions.valves import Valves
from tallygate.config.contracts import Contract
from tallygate.core import results
from tallygate.core.errors import Refusal, UpstreamFailed
from tallygate.core.jsonio import Json
from tallygate.switches import Cut
from tallygate.upstreams.mcp import Client, RpcError, protocol

KEY_IN_META = "tallygate/idempotency_key"
FIRST_PAUSE_SECONDS = 0.1

NOT_AS_EXPECTED = UpstreamFailed("its final state is not what was expected", code="final_state_mismatch")

_CRASHED = UpstreamFailed("the server failed while it was handling the call", code="server_error")
#: JSON-RPC errors with which a server turns a request away before acting on it.
_TURNED_AWAY = frozenset(
    {
        *(protocol.PARSE_ERROR, protocol.INVALID_REQUEST, protocol.METHOD_NOT_FOUND, protocol.INVALID_PARAMS),
        *(protocol.HEADER_MISMATCH, protocol.MISSING_CAPABILITY, protocol.UNSUPPORTED_VERSION),
        protocol.URL_ELICITATION_REQUIRED,
    }
)


@dataclass(frozen=True)
class Delivery:
    directory: Directory
    lookups: Lookups
    valves: Valves

    async def deliver(self, ticket: Ticket, client: Client) -> Outcome:
        proposal = ticket.proposal
        action, contract = replace(_as_sent(ticket), client=client), proposal.tool.contract
        known = {"args": proposal.arguments, "key": ticket.operation}
        outcome = await self._try(ticket, action, known)
        if contract.final_state and outcome.ending in (Ending.OK, Ending.RECONCILED):
            known["result"] = (
                results.data(parsed(outcome.answer)) if isinstance(outcome.answer, dict) else None
            )
            if not await self.lookups.is_as_expected(
                action.caller, action.server, contract.final_state, known
            ):
                return Outcome(Ending.UNKNOWN, NOT_AS_EXPECTED)
        return outcome

    async def _try(self, ticket: Ticket, action: Action, known: Json) -> Outcome:
        contract = ticket.proposal.tool.contract
        # Once a write may have happened, only a success can say more than that.
        lost = Outcome(Ending.UNKNOWN, UpstreamFailed("an earlier try was lost")) if ticket.again else None
        retries_left = contract.limits.retries
        while True:
            outcome = await self._send(ticket, action)
            if lost and outcome.ending is not Ending.OK:
                outcome = lost
            if ticket.proposal.writes and outcome.ending is Ending.UNKNOWN:
                lost = outcome
            # A tool can also fail after it has committed.
            in_doubt = outcome.ending in (Ending.UNKNOWN, Ending.ERROR)
            if (
                in_doubt
                and contract.reconcile
                and await self.lookups.took_effect(action.caller, action.server, contract.reconcile, known)
            ):
                return Outcome(Ending.RECONCILED, {})
            if not (retries_left and _may_retry(outcome, contract)):
                return outcome
            await asyncio.sleep(FIRST_PAUSE_SECONDS * 2 ** (contract.limits.retries - retries_left))
            retries_left -= 1

    async def _send(self, ticket: Ticket, action: Action) -> Outcome:
        tool, tenant, switches = ticket.proposal.tool, action.caller.tenant, self.directory.switches
        seconds, check = tool.contract.limits.timeout, partial(switching.check_ticket, ticket)
        try:
            check(await switches.of(tenant))
        except Refusal as refusal:
            return Outcome(Ending.NOT_DELIVERED, refusal)
        try:
            with switches.watch(tenant, check):
                outcome = await (
                    asyncio.wait_for(tool.execute(action), seconds) if seconds else tool.execute(action)
                )
        except Cut as cut:
            return Outcome(Ending.UNKNOWN, cut)
        except TimeoutError:
            outcome = Outcome(
                Ending.UNKNOWN, UpstreamFailed(f"it took over {seconds:g} s", code="upstream_timeout")
            )
        self.valves.note(action, outcome)
        crashed = isinstance(outcome.answer, RpcError) and outcome.answer.code not in _TURNED_AWAY
        return Outcome(Ending.UNKNOWN, _CRASHED) if crashed and _must_not_repeat(ticket) else outcome


def _must_not_repeat(ticket: Ticket) -> bool:
    proposal = ticket.proposal
    irreversible = proposal.tool.contract.effect == "irreversible"
    return proposal.writes and bool(irreversible or proposal.claims.keys or ticket.approval)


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
    action, contract, added = proposal.action, proposal.tool.contract, dict[str, object]()
    if not proposal.writes:
        return action
    if contract.idempotency.argument:
        added[contract.idempotency.argument] = ticket.operation
    if contract.resource and contract.resource.precondition and proposal.found:
        added[contract.resource.precondition] = proposal.found.version
    return replace(arguments.with_members(action, added), meta={**action.meta, KEY_IN_META: ticket.operation})
