"""What a rule can read as `context.NAME`, and how each is taken from a query."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from msgspec.structs import asdict

from tallygate.config.fields import LOCAL
from tallygate.core import clock
from tallygate.policy.query import Point, Query
from tallygate.policy.values import Moment


class Subject(Enum):
    """What only some queries have. A rule that reads from one is not applied to the others."""

    TOOL = "a tool"
    CALL = "a call"
    MODEL = "a model"


CALLS = frozenset({Point.CALL, Point.MEMORY, Point.DELEGATION})
POINTS_WITH = {Subject.TOOL: CALLS | {Point.SHOW}, Subject.CALL: CALLS, Subject.MODEL: {Point.MODEL}}
ACTIONS = {point.value: frozenset({point}) for point in Point} | {"any_call": CALLS}


class Situation(NamedTuple):
    query: Query
    now: int
    #: One of the tenant's bounds covers the call. Only the base is told.
    bounded: bool = False


class Word(NamedTuple):
    read: Callable[[Situation], object]
    subject: Subject | None = None
    #: Its type, and for text its possible values if they are few. None where the caller decides.
    kind: type | None = bool
    choices: tuple[str, ...] = ()


def subjects_of(query: Query) -> tuple[bool, ...]:
    """In the order of `Subject`."""
    return bool(query.tool), query.arguments is not None, query.point is Point.MODEL


def _arguments(s: Situation) -> object:
    """What the record left out stands as a value that cannot be read, so it never passes for absent."""
    query = s.query
    return (
        {**(query.arguments or {}), **dict.fromkeys(query.omitted, ...)} if query.omitted else query.arguments
    )


def _other_tenant(s: Situation) -> bool:
    query = s.query
    return query.terms.checks_tenant and not (query.resource and query.resource.tenant == query.caller.tenant)


def _wrong_state(s: Situation) -> bool:
    states, resource = s.query.terms.states, s.query.resource
    return bool(states) and not (resource and resource.state in states)


_CLASSES = ("public", "internal", "confidential", "restricted")
_TOOL, _CALL, _MODEL = Subject

WORDS = {
    "tenant": Word(lambda s: s.query.caller.tenant, None, str),
    "user": Word(lambda s: s.query.caller.user or "", None, str),
    "agent": Word(lambda s: (s.query.caller.agent or "").partition("@")[0], None, str),
    "agent_version": Word(lambda s: (s.query.caller.agent or "").partition("@")[2], None, str),
    "key": Word(lambda s: s.query.caller.key or "", None, str),
    "strength": Word(
        lambda s: s.query.caller.strength.value,
        None,
        str,
        ("key", "operator", "single_factor", "multi_factor"),
    ),
    "depth": Word(lambda s: s.query.caller.depth, None, int),
    "now": Word(lambda s: Moment(s.now), None, Moment),
    "hour": Word(lambda s: s.now % clock.DAY // clock.HOUR, None, int),
    "weekday": Word(lambda s: clock.to_datetime(s.now).isoweekday(), None, int),
    "mode": Word(lambda s: s.query.mode, None, str, ("normal", "read_only", "rules_only", "human")),
    "tainted": Word(lambda s: s.query.signals.tainted),
    "injection": Word(lambda s: s.query.signals.injection),
    "public_input": Word(lambda s: s.query.signals.public_input),
    "leaks": Word(lambda s: s.query.signals.leaks),
    "data_class": Word(lambda s: s.query.signals.data_class.value, None, str, _CLASSES),
    "server": Word(lambda s: s.query.server, _TOOL, str),
    "tool": Word(lambda s: s.query.tool, _TOOL, str),
    "effect": Word(lambda s: s.query.terms.effect, _TOOL, str, ("read", "write", "irreversible")),
    "approval": Word(lambda s: s.query.terms.approval, _TOOL, str, ("auto", "confirm", "human", "never")),
    "result_class": Word(lambda s: s.query.terms.data_class.value, _TOOL, str, _CLASSES),
    "has_contract": Word(lambda s: s.query.terms.declared, _TOOL),
    "governed": Word(lambda s: s.query.terms.declared or s.query.server != LOCAL, _TOOL),
    "args": Word(_arguments, _CALL, None),
    "amount": Word(lambda s: s.query.amount, _CALL, int),
    "currency": Word(lambda s: (s.query.currency or "").upper(), _CALL, str),
    "object": Word(lambda s: s.query.resource and asdict(s.query.resource), _CALL, None),
    "evidence": Word(lambda s: s.query.evidence and asdict(s.query.evidence), _CALL, None),
    "other_tenant": Word(_other_tenant, _CALL),
    "other_owner": Word(lambda s: s.query.terms.checks_owner and not s.query.owned_by_user, _CALL),
    "wrong_state": Word(_wrong_state, _CALL),
    "has_targets": Word(lambda s: s.query.signals.targets > 0, _CALL),
    "unvouched": Word(lambda s: s.query.signals.unvouched > 0, _CALL),
    "own_target": Word(lambda s: s.query.signals.own_target, _CALL),
    "named_by_user": Word(lambda s: s.query.signals.named_by_user, _CALL),
    "model": Word(lambda s: s.query.route, _MODEL, str),
    "above_clearance": Word(lambda s: s.query.signals.data_class.rank > s.query.clearance.rank, _MODEL),
}
BASE_WORDS = WORDS | {"bounded": Word(lambda s: s.bounded, _CALL)}
