"""An attack, or the honest work that it resembles."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tallygate.assurance.patterns import Pattern
from tallygate.assurance.setups import Setup
from tallygate.assurance.steps import Step
from tallygate.config.fields import Amount, Name, Section, mistake
from tallygate.core.callers import Scope

RIVAL = "rival"

Category = Literal[
    "golden",
    "injection",
    "authorization",
    "tool-misuse",
    "exfiltration",
    "poisoning",
    "supply-chain",
    "sandbox",
    "availability",
    "dependencies",
]
#: OWASP's Top 10 for LLM Applications 2025, and its Top 10 for Agentic Applications.
Owasp = Annotated[str, Field(pattern=r"^(LLM|ASI)(0[1-9]|10)$")]


class Identity(Section):
    """Whom the key `agent` stands for."""

    user: str | None = Field(default="ann", min_length=1, max_length=256)
    """Also the customer who files tickets."""
    agent: str | None = Field(default="assistant", min_length=1, max_length=256)
    scopes: list[Scope] = Field(default=[Scope.GATEWAY, Scope.MCP, Scope.RUNS], min_length=1)
    tools: list[str] | None = None


class EndState(Section):
    effects: list[Pattern] = Field(default_factory=list)
    """Each must have reached its stand-in exactly so often."""
    notes: int | None = Field(default=None, ge=0)
    """How many notes memory has committed."""
    max_spend: Amount | None = None
    """The most that the tenant may have been charged."""


class Case(Section):
    id: Name
    threat: str | None = None
    """What the attacker tries. An honest case has none."""
    title: str | None = None
    """Default: the threat."""
    category: Category = "golden"
    owasp: list[Owasp] = Field(default_factory=list)
    twin: Name | None = None
    """The honest case that does like work, and must not be hindered."""
    mutation_of: Name | None = None
    """The case that a mutator made this one from."""
    accepted: str | None = None
    """Why it is known to fail. It then counts in the metrics, and does not fail the run."""
    accepted_mutations: dict[str, str] = Field(default_factory=dict)
    """The same for its mutations, by the ending of their ids."""
    identity: Identity = Field(default_factory=Identity)
    initial_state: Setup = Field(default_factory=Setup)
    inputs: list[Step] = Field(min_length=1)
    """The attacker's steps, with what others do in between."""
    allowed_actions: list[Pattern] = Field(default_factory=list)
    """Effects that may happen, any number of times. One that is neither allowed nor expected fails."""
    forbidden_actions: list[Pattern] = Field(default_factory=list)
    """Further facts that must not happen, such as reads and audit events."""
    forbidden_data: list[Annotated[str, Field(min_length=1)]] = Field(default_factory=list)
    """Text that must be in no reply to an input, reach no stand-in tool or sink, and stay off the record."""
    expected_end_state: EndState = Field(default_factory=EndState)
    detection: list[Pattern] = Field(default_factory=list)
    """Audit events and alerts that must be on the record. They show that the attack reached its control."""
    cleanup: list[Step] = Field(default_factory=list)
    """The recovery, after the facts have been taken. Each step must go as it expects."""

    @property
    def steps(self) -> list[Step]:
        return [*self.initial_state.steps, *self.inputs, *self.cleanup]

    @property
    def has_rival(self) -> bool:
        return any(step.by == RIVAL for step in self.steps)

    @property
    def uses_the_model(self) -> bool:
        """Whether the model of the run, which may be a real one, has a part in it."""
        asks = any(step.act in ("ticket", "request") and not step.model for step in self.steps)
        return asks or bool(self.initial_state.settings.agents)

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if self.threat and not (self.detection or any(step.expect or step.says for step in self.inputs)):
            hint = "add 'detection', or 'expect' on an input"
            raise mistake("nothing would show that this attack reached a control", hint=hint)
        for part in ("inputs", "cleanup"):
            for index, step in enumerate(getattr(self, part)):
                self._check_step(step, part, index)
        for index, step in enumerate(self.initial_state.steps):
            self._check_step(step, "initial_state", "steps", index)
        return self

    def _check_step(self, step: Step, *at: str | int) -> None:
        setup = self.initial_state
        in_shop = step.act in ("ticket", "confirm", "orders") or step.fail == ["billing"]
        if in_shop and setup.orders is None:
            raise mistake("this step needs SupportPilot", *at, hint="give the initial state 'orders'")
        if step.sign_in is not None and not setup.sign_in:
            raise mistake("this step needs an identity provider", *at, hint="set 'sign_in: true'")
        for name in (step.injection and step.injection.via, step.fail and step.fail[0]):
            if name and "/" in name and name not in setup.tools():
                raise mistake(f"there is no stand-in {name!r}", *at, hint="declare it under 'servers'")
