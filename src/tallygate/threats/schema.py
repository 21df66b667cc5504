"""A threat model, and the rule that each of its references leads somewhere."""

from collections.abc import Collection, Iterator
from datetime import date
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, computed_field, model_validator

from tallygate.config.document import Where
from tallygate.config.fields import Name, Section, mistake
from tallygate.core import clock
from tallygate.registry.versions import start_of
from tallygate.threats.evidence import Query
from tallygate.threats.surface import Kind
from tallygate.threats.system import Actor, Asset, Boundary, Flow, Names, Objective, Text

Severity = Literal["critical", "high", "medium", "low"]
Score = Annotated[int, Field(ge=1, le=5)]

#: The least score of each rating.
RATINGS: dict[Severity, int] = {"critical": 75, "high": 40, "medium": 15, "low": 1}

#: Section: each setting of its entries that refers to something, and the section in which that is.
_REFERENCES = {
    "flows": {"source": "components", "target": "components"},
    "controls": {"component": "components"},
    "abuse_cases": {"attacker": "actors", "entry": "flows", "assets": "assets", "controls": "controls"},
    "requirements": {
        "objectives": "objectives",
        "abuse_cases": "abuse_cases",
        "controls": "controls",
        "evidence": "queries",
    },
    "accepted_risks": {"abuse_cases": "abuse_cases"},
}


class Control(Section):
    """A safeguard."""

    title: Text
    component: Name
    """Where it is enforced."""


class AbuseCase(Section):
    """One way in which an actor does harm."""

    title: Text
    attacker: Name
    entry: Name
    """The flow that the attack comes in by."""
    preconditions: Text
    steps: list[Text] = Field(min_length=1)
    assets: Names
    controls: list[Name]
    detection: Text
    recovery: Text
    residual_risk: Text
    likelihood: Score
    impact: Score
    exposure: Score

    @computed_field  # type: ignore[prop-decorator]
    @property
    def score(self) -> int:
        return self.likelihood * self.impact * self.exposure

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rating(self) -> Severity:
        return next(rating for rating, least in RATINGS.items() if self.score >= least)


class Requirement(Section):
    """What must hold, and what shows that it does."""

    title: Text
    severity: Severity
    owner: Text
    objectives: list[Objective] = Field(min_length=1)
    abuse_cases: list[Name] = Field(default_factory=list)
    controls: Names
    tests: list[Text] = Field(default_factory=list)
    """`PATH.py::TEST`, `redteam:CASE`, or JUnit's `CLASSNAME::NAME`."""
    evidence: list[Name] = Field(default_factory=list)
    """Ids of `queries`."""


class Risk(Section):
    """What is left open on purpose, for a time."""

    title: Text
    reason: Text
    abuse_cases: list[Name] = Field(default_factory=list)
    owner: Text
    accepted_by: Text
    expires: date
    """From this day, in UTC, the check fails."""
    review_trigger: Text
    """What calls for another look before then."""
    reopened_by: list[Kind] = Field(default_factory=list)
    """The kinds of change to the surface that do."""

    @property
    def expired(self) -> bool:
        return start_of(self.expires) <= clock.now()


class Reference(NamedTuple):
    where: Where
    name: str
    section: str
    known: Collection[str]


class Model(Section):
    """A threat model. Each section but `objectives` has its entries by id."""

    title: Text
    summary: Text
    objectives: dict[Objective, Text] = Field(min_length=1)
    assets: dict[Name, Asset] = Field(min_length=1)
    actors: dict[Name, Actor] = Field(min_length=1)
    boundaries: dict[Name, Boundary] = Field(min_length=1)
    flows: dict[Name, Flow] = Field(min_length=1)
    controls: dict[Name, Control] = Field(min_length=1)
    abuse_cases: dict[Name, AbuseCase] = Field(min_length=1)
    queries: dict[Name, Query] = Field(default_factory=dict)
    requirements: dict[Name, Requirement] = Field(min_length=1)
    accepted_risks: dict[Name, Risk] = Field(default_factory=dict)

    @property
    def components(self) -> dict[str, str]:
        return {name: title for one in self.boundaries.values() for name, title in one.components.items()}

    def references(self) -> Iterator[Reference]:
        for section, settings in _REFERENCES.items():
            for setting, target in settings.items():
                known = getattr(self, target)
                for name, entry in getattr(self, section).items():
                    where, value = (section, name, setting), getattr(entry, setting)
                    if isinstance(value, list):
                        yield from (Reference((*where, i), one, target, known) for i, one in enumerate(value))
                    else:
                        yield Reference(where, value, target, known)

    @model_validator(mode="after")
    def _each_component_is_in_one_boundary(self) -> Self:
        homes: dict[str, str] = {}
        for name, boundary in self.boundaries.items():
            for component in boundary.components:
                if homes.setdefault(component, name) != name:
                    at = ("boundaries", name, "components", component)
                    raise mistake(f"{component!r} is in {homes[component]!r} too", *at)
        return self
