"""One question to the policy. All of it comes from the gateway, except `arguments`, which is only data."""

from decimal import Decimal
from enum import StrEnum
from typing import Literal, Self

from msgspec import Struct

from tallygate.config.contracts import Contract
from tallygate.core.callers import Caller
from tallygate.core.decisions import Cited, Resource, Signals
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass

Mode = Literal["normal", "read_only", "rules_only", "human"]

_UNEXPOSED = Signals()


class Point(StrEnum):
    """The values are the names of Cedar actions."""

    RUN = "create_run"
    MODEL = "call_model"
    SHOW = "show_tool"
    CALL = "call_tool"
    MEMORY = "use_memory"
    DELEGATION = "delegate"
    OUTPUT = "output"


class Terms(Struct, frozen=True, omit_defaults=True):
    """What the policy needs of a tool's contract. The defaults are those of a tool without one."""

    declared: bool = False
    effect: str = "write"
    approval: str = "auto"
    data_class: DataClass = DataClass.INTERNAL
    checks_tenant: bool = False
    checks_owner: bool = False
    states: tuple[str, ...] = ()

    @classmethod
    def of(cls, contract: Contract | None) -> Self:
        if contract is None:
            return cls()
        lookup = contract.resource
        checks = (bool(lookup.tenant), bool(lookup.owner), tuple(lookup.states)) if lookup else ()
        return cls(True, contract.effect, contract.approval, contract.data_class, *checks)


class Query(Struct, frozen=True, omit_defaults=True):
    """A point with no tool and no model needs no constructor: `Query(Point.OUTPUT, caller, signals)`."""

    point: Point
    caller: Caller
    signals: Signals = _UNEXPOSED
    mode: Mode = "normal"
    server: str = ""
    tool: str = ""
    terms: Terms = Terms()
    #: None unless this is a call.
    arguments: Json | None = None
    amount: Decimal | None = None
    currency: str | None = None
    resource: Resource | None = None
    route: str = ""
    clearance: DataClass = DataClass.RESTRICTED
    #: In a query read back from the record, the arguments that were too large to keep.
    omitted: tuple[str, ...] = ()
    evidence: Cited | None = None

    @classmethod
    def call(
        cls,
        caller: Caller,
        server: str,
        tool: str,
        contract: Contract | None,
        arguments: Json,
        signals: Signals,
        *,
        mode: Mode = "normal",
        amount: Decimal | None = None,
        currency: str | None = None,
        resource: Resource | None = None,
        evidence: Cited | None = None,
        point: Point = Point.CALL,
    ) -> Self:
        """Memory and delegation that go through a tool are calls too, at their own `point`."""
        call = (server, tool, Terms.of(contract), arguments, amount, currency, resource)
        return cls(point, caller, signals, mode, *call, evidence=evidence)

    @classmethod
    def show(cls, caller: Caller, server: str, tool: str, contract: Contract | None) -> Self:
        return cls(Point.SHOW, caller, server=server, tool=tool, terms=Terms.of(contract))

    @classmethod
    def model(
        cls,
        caller: Caller,
        route: str,
        clearance: DataClass = DataClass.RESTRICTED,
        signals: Signals = _UNEXPOSED,
        *,
        mode: Mode = "normal",
    ) -> Self:
        return cls(Point.MODEL, caller, signals, mode, route=route, clearance=clearance)

    @property
    def owned_by_user(self) -> bool:
        return bool(self.resource and self.resource.belongs_to(self.caller.user))
