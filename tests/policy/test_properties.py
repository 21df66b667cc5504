import operator
from decimal import Decimal

import cedarpy
from hypothesis import given
from hypothesis import strategies as st

from tallygate.core.decisions import Verdict
from tallygate.policy import Policy
from tests.policy.queries import EVERYTHING, NOW, answer, call, caller, forbid

STRICTNESS = list(Verdict).index
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt}


def one_of(*choices):
    return st.sampled_from(choices)


def conditions_of(*atoms):
    return st.recursive(
        one_of(*atoms),
        lambda inner: (
            st.builds("({} {} {})".format, inner, one_of("&&", "||"), inner) | inner.map("!({})".format)
        ),
        max_leaves=5,
    )


NAMES = (
    *('context.tool == "a"', '"b" == context.tool', '["a", "c"].contains(context.tool)'),
    *('context.user == "ann"', 'context.user != "bob"', 'context.server == "s"', "context.tainted"),
)
conditions = conditions_of(*NAMES, "context.args has x", "context.args.x > 5", 'context.args.y like "a*"')
scopes = one_of(EVERYTHING, '(principal == User::"ann", action == Action::"call_tool", resource)')
forbids = st.builds(
    "{} forbid {} when {{ {} }};".format, one_of("", '@ask("user")', '@ask("reviewer")'), scopes, conditions
)
permits = st.builds(
    '{} permit (principal, action, resource == Tool::"s/a") when {{ {} }};'.format,
    one_of("", '@bound("10")', '@limit_amount("5")', "@confirm_arguments", '@mask_field("x")'),
    conditions,
)
policies = st.lists(forbids | permits, max_size=3).map("\n".join)
numbers = st.integers(-(10**6), 10**6) | st.decimals(-(10**6), 10**6, places=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.decimals() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(one_of("x", "__extn", "__entity"), inner),
    max_leaves=4,
)
queries = st.builds(
    call,
    st.fixed_dictionaries({}, optional={"x": st.integers(0, 9) | values, "y": one_of("a", "b") | values}),
    tool=one_of("s/a", "s/b", "t/c"),
    who=one_of("ann", "bob", None).map(caller),
    contract=st.fixed_dictionaries(
        {"effect": one_of("read", "write", "irreversible"), "approval": one_of("auto", "confirm", "never")}
    ),
    signals=st.fixed_dictionaries({}, optional=dict.fromkeys(("tainted", "public_input"), st.booleans())),
    amount=one_of(None, Decimal(3), Decimal(30)),
    mode=one_of("normal", "normal", "rules_only", "human"),
)
several = st.lists(queries, min_size=3, max_size=3)


@given(policies, forbids, several)
def test_adding_a_forbid_never_widens(text, added, some):
    before, after = Policy(text), Policy(f"{added}\n{text}")
    for query in some:
        old, new = before.decide(query, NOW), after.decide(query, NOW)
        assert STRICTNESS(new.verdict) >= STRICTNESS(old.verdict)
        assert new.verdict is Verdict.DENY or set(old.obligations) <= set(new.obligations)


@given(policies, several)
def test_no_policy_lifts_more_of_the_base_than_a_bound_may(text, some):
    for query in some:
        base, own = Policy().decide(query, NOW), Policy(text).decide(query, NOW)
        if "@bound" not in text or not {"irreversible", "run_rules_only"} & set(base.reasons):
            assert STRICTNESS(own.verdict) >= STRICTNESS(base.verdict)


@given(
    policies,
    one_of("forbid", "permit", '@ask("user") forbid'),
    one_of("when", "unless"),
    one_of("context.args.missing", "context.args.x.a.b", "context.args > 1", "900000000000000 * 900 > 0"),
    queries,
)
def test_an_error_never_allows(text, effect, clause, failing, query):
    assert answer(query, f"{text}\n{effect} {EVERYTHING} {clause} {{ {failing} }};").startswith("deny")


@given(values)
def test_no_value_slips_under_a_limit(value):
    if answer(call({"x": value}), forbid("context.args.x > 5")) == "allow":
        assert type(value) in (int, Decimal)
        assert value <= 5


@given(numbers, numbers, one_of(*COMPARISONS), st.booleans())
def test_numbers_compare_as_they_do_on_paper(value, limit, sign, same):
    value = Decimal(limit) if same else value
    written = limit if isinstance(limit, int) else f'decimal("{limit:f}")'
    matched = answer(call({"x": value}), forbid(f"context.args.x {sign} {written}")) != "allow"
    assert matched == COMPARISONS[sign](value, limit)


@given(st.lists(conditions_of(*NAMES).map(forbid), min_size=1, max_size=4).map("\n".join), several)
def test_the_index_and_the_memory_agree_with_plain_cedar(text, some):
    policy = Policy(text)
    for query in some * 2:
        context = {"tool": query.tool, "server": query.server, "user": query.caller.user or ""}
        request = dict.fromkeys(("principal", "action", "resource"), 'Action::"a"')
        plain = cedarpy.is_authorized(
            request | {"context": context | {"tainted": query.signals.tainted}}, text, []
        )
        matched = {rule.statement.line for rule in policy.consult(query, NOW).matched if rule in policy.rules}
        assert matched == {int(name.removeprefix("policy")) + 1 for name in plain.diagnostics.reasons}
