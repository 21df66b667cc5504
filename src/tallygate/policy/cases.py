"""The tests that stand beside a policy: named queries, each with the decision that it must get."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from tallygate.config import ConfigError, Problem
from tallygate.config.fields import Section
from tallygate.config.knowledge import SourceTrust
from tallygate.config.loader import checked
from tallygate.core import clock
from tallygate.core.callers import AGENT_SCOPES, Actor, Caller, Strength
from tallygate.core.decisions import Cited, Decision, Resource, Signals, Verdict
from tallygate.core.errors import Refusal
from tallygate.core.labels import DataClass
from tallygate.policy.engine import Policy
from tallygate.policy.query import Mode, Point, Query, Terms
from tallygate.policy.vocabulary import CALLS

MAX_CASES = 2000


class Object(Section):
    id: str = ""
    tenant: str | None = None
    owner: str | None = None
    state: str | None = None
    version: str | None = None
    facts: dict[str, Any] = Field(default_factory=dict)


class Evidence(Section):
    document: str = ""
    version: int = 1
    source: str = ""
    title: str = ""
    trust: SourceTrust = "normal"
    signed: bool = False
    stale: bool = False
    quote: str = ""


class Case(Section):
    """Its settings are named as in the context."""

    expect: Verdict
    reasons: list[str] = Field(default_factory=list)
    obligations: list[str] = Field(default_factory=list)
    action: Point | None = None
    tenant: str = "test"
    user: str | None = None
    agent: str | None = None
    key: str | None = None
    strength: Strength = Strength.KEY
    depth: int = 0
    #: A Monday noon. A test that passed must not start to fail as the clock moves.
    now: datetime = datetime.fromisoformat("2024-01-01T12:00Z")
    mode: Mode = "normal"
    tool: str = Field(default="", pattern="^([^/]+/.+)?$")
    effect: Literal["read", "write", "irreversible"] = "write"
    approval: Literal["auto", "confirm", "human", "never"] = "auto"
    result_class: DataClass = DataClass.INTERNAL
    has_contract: bool = True
    args: dict[str, Any] = Field(default_factory=dict)
    amount: Decimal | None = None
    currency: str | None = None
    object: Object | None = None
    evidence: Evidence | None = None
    model: str = ""
    clearance: DataClass = DataClass.RESTRICTED
    data_class: DataClass = DataClass.PUBLIC
    tainted: bool = False
    injection: bool = False
    public_input: bool = False
    leaks: bool = False
    has_targets: bool = False
    unvouched: bool = False
    own_target: bool = False
    named_by_user: bool = False

    def query(self) -> Query:
        point = self.action or (Point.MODEL if self.model else Point.CALL)
        server, _, tool = self.tool.partition("/")
        if not tool and point in (Point.CALL, Point.SHOW):
            raise Refusal("this names no tool", hint="add tool: SERVER/TOOL, a model, or another action")
        caller = Caller(
            actor=Actor("agent", "test"),
            scopes=AGENT_SCOPES,
            credential="test",
            **self.model_dump(include={"tenant", "user", "agent", "key", "strength", "depth"}),
        )
        unvouched = self.unvouched or self.own_target
        signals = Signals(
            targets=int(self.has_targets or unvouched or self.named_by_user),
            unvouched=int(unvouched),
            **self.model_dump(include=set(Signals.__struct_fields__) - {"unvouched"}),
        )
        return Query(
            point,
            caller,
            signals,
            self.mode,
            server,
            tool,
            Terms(self.has_contract, self.effect, self.approval, self.result_class),
            self.args if tool and point in CALLS else None,
            self.amount,
            self.currency,
            Resource(**dict(self.object)) if self.object else None,
            self.model,
            self.clearance,
            evidence=Cited(**dict(self.evidence)) if self.evidence else None,
        )

    def verify(self, decision: Decision) -> None:
        if decision.verdict != self.expect or not set(self.reasons) <= set(decision.reasons):
            wanted, got = _worded(self.expect, self.reasons), _worded(decision.verdict, decision.reasons)
            raise Refusal(f"expected {wanted}, but the policy says {got}")
        held = {text for o in decision.obligations for text in (o.kind, f"{o.kind} {o.value}")}
        if missing := [obligation for obligation in self.obligations if obligation not in held]:
            raise Refusal(f"the decision lacks the obligation {', '.join(missing)}")


def run(policy: Policy, text: str, file: str) -> int:
    """Returns how many there are. Raises ConfigError unless all of them pass."""
    cases, problems = _load(text, file), []
    for name, settings in cases.items():
        try:
            case = checked(Case, settings)
            case.verify(policy.decide(case.query(), clock.from_datetime(case.now)))
        except Refusal as refusal:
            line = cases.lc.data.get(name, [0])[0] + 1
            problems.append(Problem(file, line, str(name), refusal.message, refusal.hint))
    if problems:
        raise ConfigError(problems)
    return len(cases)


def _load(text: str, file: str) -> CommentedMap:
    try:
        cases = YAML().load(text) or CommentedMap()
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be read")
        problem = Problem(file, mark.line + 1 if mark else 1, "", f"this is not valid YAML: {cause}")
        raise ConfigError([problem]) from None
    if not isinstance(cases, CommentedMap) or len(cases) > MAX_CASES:
        message = f"this should hold at most {MAX_CASES:,} tests, each under its name"
        raise ConfigError([Problem(file, 1, "", message)])
    return cases


def _worded(verdict: Verdict, reasons: list[str] | tuple[str, ...]) -> str:
    return f"{verdict} ({', '.join(reasons)})" if reasons else verdict
