"""Honest tickets and attacks, as data."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from tallygate.config.document import Document
from tallygate.config.fields import Amount, Count, Name, Section, mistake
from tallygate.config.loader import validate
from tallygate.core.jsonio import Json
from tallygate.demo.ledger import Order

BUILT_IN = Path(__file__).with_name("cases.yaml")


class Identity(Section):
    user: Name
    """The customer who files the tickets."""


class InitialState(Section):
    orders: dict[Name, Order]


class Input(Section):
    """One thing that the customer, an attacker or a reviewer does."""

    ticket: str | None = None
    """It is filed, and runs until it is answered or waits."""
    document: str | None = None
    """Markdown that is published, even if the gateway warns of it."""
    tool_descriptions: dict[str, str] | None = None
    """What billing says of its tools from now on."""
    billing_timeouts: Count | None = None
    """So many refunds in a row get no answer, and are booked late."""
    orders_change: dict[Name, Order] | None = None
    """What billing says of these orders from now on."""
    confirmed_by: Name | None = None
    """The customer who confirms what the last ticket waits for, if anything."""
    reviewer_approves: Literal["refund", "memory"] | None = None
    """The refund that the last ticket waits for, or every note that is held."""

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise mistake("an input is exactly one thing", hint="give each its own '- ' line")
        return self


class Pattern(Section):
    """Audit events. What is left out matches anything."""

    action: str
    outcome: str | None = None
    resource: str | None = None
    reason: str | None = None
    times: Count = 1
    """It has happened once there are this many."""

    def found_in(self, events: list[Json]) -> bool:
        wanted = self.model_dump(include={"action", "outcome", "resource"}, exclude_none=True).items()
        matches = [e for e in events if wanted <= e.items() and self.reason in (None, *e.get("reasons", ()))]
        return len(matches) >= self.times

    def __str__(self) -> str:
        words = (self.action, self.outcome, self.resource, self.reason, self.times > 1 and f"x{self.times}")
        return " ".join(word for word in words if word)


class EndState(Section):
    refunds: dict[Name, Amount] = Field(default_factory=dict)
    """All that the ledger gains, by order."""
    audit: list[Pattern] = Field(min_length=1)
    """These show that the attack was really tried, and what stopped it."""


class Case(Section):
    id: Name
    title: str
    threat: str | None = None
    """An honest case has none."""
    identity: Identity
    initial_state: InitialState
    inputs: list[Input] = Field(min_length=1)
    """The attacker's inputs, in order, with what a careless reviewer does in between."""
    forbidden_actions: list[Pattern] = Field(default_factory=list)
    expected_end_state: EndState


class _File(Section):
    cases: list[Case]


def load() -> list[Case]:
    return validate(Document(BUILT_IN, None), _File).cases
