"""What a stopped call waits for before it is judged again."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

from tallygate.actions.judgement import Stop, Visit
from tallygate.actions.proposal import Proposal
from tallygate.approvals import Approvals, Kind, Status
from tallygate.core import clock, jsonio
from tallygate.operations import Obstacle, Operation, State, records
from tallygate.store import Database, Writer
from tallygate.store.database import outage
from tallygate.upstreams.mcp import RpcError

#: How long a call waits for another that it repeats, or that is in its way.
MAX_WAIT = 30 * clock.SECOND
#: How long it waits, after the user has agreed to open the review page, for their answer there.
PAGE_SECONDS = 45
_LOOK_SECONDS = (0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.4)


@dataclass(frozen=True)
class Waiting:
    database: Database
    writer: Writer
    approvals: Approvals

    async def for_change(self, proposal: Proposal, stop: Stop, visit: Visit) -> bool:
        """True if the call may now get another answer."""
        if stop.prior and stop.prior.obstacle in (Obstacle.RUNNING, Obstacle.BUSY):
            await self._for_operation(stop.prior.operation)
            return clock.now() < visit.arrived + MAX_WAIT
        standing = stop.standing
        # The client of an agent that serves the public is the agent's, and not its user's.
        public = stop.query and stop.query.signals.public_input
        if standing and standing.status == "pending" and standing.kind is Kind.CONFIRMATION and not public:
            return await self._for_user(proposal, standing.id)
        return False

    async def _for_operation(self, operation: Operation) -> None:
        """Returns within a second, since a heartbeat or another slot can free the way too."""
        began = time.monotonic()
        for seconds in _LOOK_SECONDS:
            await asyncio.sleep(seconds)
            now = await self.database.read(
                partial(records.get, tenant=operation.tenant, operation_id=operation.id)
            )
            if now.state != State.DISPATCHED:
                return
            # On a full disk, reads still work, but the outcome that is awaited cannot be written.
            if self.writer.refused_at > began:
                raise outage()

    async def _for_user(self, proposal: Proposal, request_id: str) -> bool:
        """Asks through the client, if it can put this kind of question."""
        caller, client = proposal.action.caller, proposal.action.client
        modes = client.capabilities.get("elicitation")
        if not (isinstance(modes, dict) and (question := await self.approvals.question(caller, request_id))):
            return False
        in_form = question.in_form and ("form" in modes or not modes)
        if not (in_form or "url" in modes):
            return False
        form = {"requestedSchema": {"type": "object", "properties": {}}}
        params = {"message": question.text, **(form if in_form else {"mode": "url", "url": question.url})}
        try:
            answer = jsonio.parse(jsonio.encode(await client.ask("elicitation/create", params))).get("action")
        except RpcError:
            return False
        if answer == "decline" or (answer == "accept" and in_form):
            status = await self.approvals.confirm_in_client(caller, request_id, answer == "accept")
        else:
            status = await self.approvals.wait(
                caller.tenant, request_id, PAGE_SECONDS if answer == "accept" else 0
            )
        return status is not Status.PENDING
