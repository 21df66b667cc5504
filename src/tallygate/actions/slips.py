"""A slip is what a call used up when it was handed over in a model's reply.

If the gateway is then asked to run that call itself, or the reply never left, the slip is redeemed: its
approval and its claims are given back, so that the call is judged afresh and nobody is asked twice.
"""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Raw, Struct
from sqlalchemy import select

from tallygate import audit
from tallygate.actions.action import Action
from tallygate.actions.arguments import exact, number
from tallygate.actions.proposal import Ticket
from tallygate.approvals import Approvals
from tallygate.core import clock, jsonio
from tallygate.operations import State, records
from tallygate.store import Secrets, Transaction
from tallygate.upstreams.mcp.notes import Notes, Sealer
from tallygate.upstreams.mcp.tables import notes

LIFETIME = clock.HOUR
#: A call is looked for among so many of the newest slips of its caller and tool.
MAX_SEARCHED = 500
_KIND = "slip"


class Slip(Struct, frozen=True):
    call: str
    run: str | None
    opens_run: bool
    arguments: Raw
    operation: str | None
    approval: str | None
    #: It was a lost write, sent again.
    again: bool


class Slips:
    def __init__(self, sealer: Sealer, secrets: Secrets, approvals: Approvals) -> None:
        self._notes = Notes(sealer, _KIND)
        self._secrets = secrets
        self._approvals = approvals

    def issue(self, tx: Transaction, ticket: Ticket) -> None:
        action = ticket.proposal.action
        used = (ticket.operation, ticket.approval, ticket.again)
        slip = Slip(ticket.id, action.caller.run, action.opens_run, action.encoded, *used)
        self._notes.put(tx, self._prefix(action) + ticket.id, jsonio.encode(slip), LIFETIME)

    def withdraw(self, tx: Transaction, action: Action, call: str) -> None:
        name = self._prefix(action) + call
        if slip := self._read(tx, name):
            self._redeem(tx, name, slip, action, "not_delivered")

    def take_up(self, tx: Transaction, action: Action, defaults: Collection[str]) -> Slip | None:
        """Redeems the newest slip for this call. The model may have left out the arguments in `defaults`."""
        theirs = (notes.c.tenant == tx.tenant, notes.c.kind == _KIND, notes.c.expires_at > tx.now)
        prefix = self._prefix(action)
        query = select(notes.c.name).where(*theirs, notes.c.name.startswith(prefix, autoescape=True))
        wanted = exact(action.encoded)
        for name in tx.connection.scalars(
            query.order_by(notes.c.expires_at.desc()).limit(MAX_SEARCHED)
        ).all():
            if slip := self._read(tx, name):
                proposed = exact(slip.arguments)
                if _same(proposed, {k: v for k, v in wanted.items() if k in proposed or k not in defaults}):
                    self._redeem(tx, name, slip, action, "taken_up")
                    return slip
        return None

    def _prefix(self, action: Action) -> str:
        """A caller with no run finds the slips of all its runs."""
        caller = action.caller
        owner = jsonio.encode((_KIND, caller.actor.id, caller.user, caller.agent, action.tool))
        return f"{self._secrets.fingerprint(caller.tenant, owner)}/{f'{caller.run}/' if caller.run else ''}"

    def _read(self, tx: Transaction, name: str) -> Slip | None:
        stored = self._notes.get(tx.connection, tx.tenant, name)
        return msgspec.json.decode(stored, type=Slip) if stored else None

    def _redeem(self, tx: Transaction, name: str, slip: Slip, action: Action, outcome: str) -> None:
        self._notes.delete(tx, name)
        if slip.operation and (operation := records.current(tx, slip.operation)):
            if slip.again:
                records.lose(tx, operation)
            else:
                records.move(tx, operation, State.FAILED)
        if slip.approval:
            self._approvals.restore(tx, slip.approval)
        resource, detail = f"{action.server}/{action.tool}", {"call": slip.call}
        audit.record(
            tx, action.caller.actor, "tool.handover", outcome, resource=resource, run=slip.run, detail=detail
        )


def _same(proposed: Any, given: Any) -> bool:
    """A framework converts a number to its parameter's type, such as 25 to 25.0."""
    if type(proposed) is dict and type(given) is dict:
        return proposed.keys() == given.keys() and all(_same(proposed[key], given[key]) for key in given)
    if type(proposed) is list and type(given) is list:
        return len(proposed) == len(given) and all(map(_same, proposed, given))
    if type(proposed) is type(given):
        return bool(proposed == given)
    return number(proposed) is not None and number(proposed) == number(given)
