"""The evidence that a contract asks of a call. It is checked in the transaction of the call's intent."""

from typing import Any

from tallygate.actions.proposal import Proposal
from tallygate.config.loader import checked
from tallygate.core import paths
from tallygate.core.decisions import Cited
from tallygate.core.errors import Forbidden, Refusal
from tallygate.flow import Flow
from tallygate.knowledge import citations
from tallygate.knowledge.access import Reader
from tallygate.knowledge.hits import Quote
from tallygate.store import Transaction

MAX_CITATIONS = 5


def cited(tx: Transaction, flow: Flow, proposal: Proposal, argument: str) -> Cited | Refusal:
    caller = proposal.action.caller
    quotes = _quotes(list(paths.values_at(proposal.arguments, argument)))
    if not quotes:
        return Forbidden(
            f"the argument {argument!r} must cite 1 to {MAX_CITATIONS} passages",
            code="evidence_missing",
            hint='write each as {"passage": "its id", "quote": "its words"}',
        )
    # First, so that no answer tells of a passage which the run has not been shown.
    if not flow.retrieved(tx, caller, [quote.passage for quote in quotes]):
        return Forbidden("it cites a passage that this run has not retrieved", code="evidence_not_retrieved")
    settings = proposal.tenant.settings
    if settings.knowledge is None:
        return citations.withdrawn()
    return citations.verify(tx.connection, Reader.of(tx.tenant, settings, caller.user, caller.agent), quotes)


def _quotes(given: list[Any]) -> list[Quote]:
    """Empty unless all of them are well formed."""
    try:
        return [checked(Quote, one) for one in given] if len(given) <= MAX_CITATIONS else []
    except Refusal:
        return []
