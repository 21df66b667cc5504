"""An action with all that the checks need to know of it."""

from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from tallygate.actions.action import Action, Outcome
from tallygate.config.contracts import Contract
from tallygate.core.decisions import Decision, Resource
from tallygate.core.jsonio import Json
from tallygate.flow import Targets
from tallygate.flow.opening import Requests
from tallygate.identity import Tenant
from tallygate.operations import Claims
from tallygate.policy import Point, Policy
from tallygate.registry import Pinned, Version
from tallygate.switches import Kind, Stopped

NO_CONTRACT = Contract()


class Tool(NamedTuple):
    """A tool of a hub server, or one that runs somewhere else."""

    pinned: Pinned
    #: Carries out a call once. It never raises but to be cancelled.
    execute: Callable[[Action], Awaitable[Outcome]]
    point: Point = Point.CALL
    #: How it is treated if it has no contract. The policy still sees that it has none.
    assumed: Contract = NO_CONTRACT
    #: For a built-in tool whose contract depends on the call. It gets arguments that are not yet validated.
    fit: Callable[[Action], "Tool"] | None = None
    #: The artifact that it comes from, as a switch would name it.
    source: tuple[Kind, str, Version | None] | None = None
    #: It is only assumed to be a read, which is not enough for the switches on writes.
    in_doubt: bool = False
    #: For whoever is asked about the call. It is kept apart from the description, which outsiders write.
    screenshot: str | None = None

    @property
    def contract(self) -> Contract:
        return self.pinned.contract or self.assumed

    @property
    def may_write(self) -> bool:
        return self.in_doubt or self.contract.effect != "read"


class Found(NamedTuple):
    """What the contract's look-up said."""

    resource: Resource
    #: As the look-up spelled it, for the precondition.
    version: object = None


class Proposal(Struct, frozen=True, kw_only=True):
    action: Action
    tool: Tool
    tenant: Tenant
    policy: Policy
    stopped: Stopped
    #: With the bound ones filled in, and every number exact.
    arguments: Json
    fingerprint: str
    amount: Decimal | None
    currency: str | None
    targets: Targets
    claims: Claims
    found: Found | None = None
    #: For the first call of a run.
    requests: Requests

    @property
    def name(self) -> str:
        return f"{self.action.server}/{self.action.tool}"

    @property
    def resource(self) -> Resource | None:
        return self.found.resource if self.found else None

    @property
    def writes(self) -> bool:
        return self.tool.contract.effect != "read"


class Ticket(NamedTuple):
    """A call whose intent is committed."""

    #: The two audit events of the call share it.
    id: str
    proposal: Proposal
    decision: Decision
    #: A read has none.
    operation: str | None
    approval: str | None
    #: It is a lost write, sent again to a tool that deduplicates.
    again: bool = False
    #: The name under which a model's reply proposed it.
    expected: str | None = None
