"""Short ways to put a question to a policy."""

from tallygate.config.contracts import Contract
from tallygate.core.callers import AGENT_SCOPES, Actor, Caller
from tallygate.core.decisions import Signals
from tallygate.policy import Policy, Query

NOW = 1_700_000_000_000
EVERYTHING = "(principal, action, resource)"


def caller(user="ann", **more):
    fields = {"tenant": "acme", "agent": "support@2", "credential": "k", "key": "k"} | more
    return Caller(actor=Actor("agent", "k"), scopes=AGENT_SCOPES, user=user, **fields)


def call(arguments=None, *, tool="billing/refund", contract=(), signals=(), who=None, **more):
    """`contract=None` is a tool without one."""
    terms = None if contract is None else Contract(**dict(contract))
    return Query.call(
        who or caller(), *tool.split("/"), terms, arguments or {}, Signals(**dict(signals)), **more
    )


def answer(query, text=""):
    decision = Policy(text).decide(query, NOW)
    return " ".join((decision.verdict, *decision.reasons))


def forbid(condition):
    return f"forbid {EVERYTHING} when {{ {condition} }};"
