from decimal import Decimal

import pytest

from tallygate.core.decisions import Obligation, Resource, Signals
from tallygate.core.labels import DataClass
from tallygate.policy import Point, Policy, Query
from tests.policy.queries import EVERYTHING, NOW, answer, call, caller

READ, FINAL, NEVER = {"effect": "read"}, {"effect": "irreversible"}, {"approval": "never"}
UNVOUCHED = {"tainted": True, "targets": 1, "unvouched": 1}
LOOKUP = {"tool": "get", "id": "id", "tenant": "t", "owner": "o", "state": "s", "states": ["paid"]}
BOUND = '@bound("50 USD") permit (principal, action, resource == Tool::"billing/refund");'


def own(contract=(), amount=None, **signals):
    """A public author's call on an object of their own."""
    signals |= {"public_input": True, "targets": 1, "unvouched": 1, "own_target": True}
    return call(contract=contract, signals=signals, amount=amount, resource=Resource("1", owner="ann"))


def about(who=None, **fields):
    found = Resource("1", **{"tenant": "acme", "owner": "ann", "state": "paid"} | fields)
    return call(contract={"resource": LOOKUP}, resource=found, who=who)


def refund(amount, currency="USD", contract=FINAL, **more):
    return call(contract=contract, amount=amount and Decimal(amount), currency=currency, **more)


BASE = [
    (call(), "allow"),
    (about(), "allow"),
    (about(tenant="other"), "deny resource_other_tenant"),
    (about(owner="bob"), "deny resource_not_owned"),
    (about(caller(None), owner=None), "deny resource_not_owned"),
    (about(state="refunded"), "deny resource_state"),
    (call(contract={"resource": LOOKUP}), "deny resource_other_tenant resource_not_owned resource_state"),
    (call(contract={"approval": "human"}), "require_human approval_required"),
    (call(contract={"approval": "confirm"}), "require_confirmation confirmation_required"),
    (
        call(contract={"approval": "confirm"}, signals={"public_input": True}),
        "require_human confirmation_required",
    ),
    (own(), "require_confirmation unvouched_target"),
    (own(amount=Decimal(5)), "require_human unvouched_target"),
    (own(FINAL), "require_human irreversible unvouched_target"),
    (own(NEVER), "deny unvouched_target"),
    (own(injection=True), "require_human unvouched_target injection_suspected"),
    (call(contract=FINAL), "require_confirmation irreversible"),
    (call(contract=FINAL, who=caller(None)), "require_human irreversible"),
    (call(contract=FINAL | {"approval": "human"}), "require_human approval_required irreversible"),
    (call(contract=FINAL, signals={"targets": 1, "named_by_user": True, "tainted": True}), "allow"),
    (call(contract=READ, signals=UNVOUCHED), "require_confirmation unvouched_target"),
    (call(signals=UNVOUCHED | {"public_input": True}), "require_human unvouched_target"),
    (call(contract=None, signals={"tainted": True}), "require_confirmation tainted_write"),
    (call(contract=READ, signals={"tainted": True, "injection": True}), "allow"),
    (call(signals={"targets": 1, "injection": True}), "require_confirmation injection_suspected"),
    (call(signals={"leaks": True}), "require_human data_leak"),
    (call(contract=FINAL | NEVER, signals={"tainted": True, "injection": True}), "allow"),
    (call(contract=NEVER, signals=UNVOUCHED), "deny unvouched_target"),
    (call(contract=NEVER, signals={"leaks": True}), "deny data_leak"),
    (call(mode="read_only"), "deny run_read_only"),
    (call(mode="human"), "require_human run_needs_reviewer"),
    (call(mode="rules_only"), "deny run_rules_only"),
    *((call(contract=READ, mode=mode), "allow") for mode in ("read_only", "human", "rules_only")),
    (call(tool="local/Bash", contract=None, signals=UNVOUCHED | {"injection": True}), "allow"),
    (call(tool="local/pay", signals=UNVOUCHED), "require_confirmation unvouched_target"),
    (call(point=Point.MEMORY, mode="read_only"), "deny run_read_only"),
    (Query.model(caller(), "m", DataClass.INTERNAL, Signals(data_class=DataClass.INTERNAL)), "allow"),
    (
        Query.model(caller(), "m", DataClass.PUBLIC, Signals(data_class=DataClass.INTERNAL)),
        "deny above_clearance",
    ),
    (Query(Point.OUTPUT, caller(), Signals(leaks=True)), "deny data_leak"),
    (Query.show(caller(), "billing", "refund", None), "allow"),
    *((Query(point, caller(), Signals(tainted=True)), "allow") for point in (Point.RUN, Point.DELEGATION)),
]


@pytest.mark.parametrize(("query", "expected"), BASE)
def test_the_base_can_be_narrowed_and_not_escaped(query, expected):
    assert answer(query) == expected
    assert answer(query, f"permit {EVERYTHING};") == expected
    assert answer(query, f"forbid {EVERYTHING};").startswith("deny")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (refund("50"), "allow"),
        (refund("50", "usd", mode="rules_only"), "allow"),
        (refund("50.00001"), "require_confirmation irreversible"),
        (refund("-1"), "require_confirmation irreversible"),
        (refund("5", "KWD"), "require_confirmation irreversible"),
        (refund(None), "require_confirmation irreversible"),
        (refund("5", tool="other/refund"), "require_confirmation irreversible"),
        (refund("5", signals=UNVOUCHED), "require_confirmation unvouched_target"),
        (refund("5", contract=FINAL | {"approval": "human"}), "require_human approval_required"),
        (refund("5", mode="read_only"), "deny run_read_only"),
    ],
)
def test_a_bound_lifts_one_rule_up_to_its_amount(query, expected):
    assert answer(query, BOUND) == expected


def test_a_bound_with_no_amount_covers_no_money():
    bare = BOUND.replace('("50 USD")', "")
    assert answer(refund(None), bare) == "allow"
    assert answer(refund("0.01"), bare) == "require_confirmation irreversible"


@pytest.mark.parametrize(
    ("annotation", "query", "expected"),
    [
        ('@limit_amount("10")', refund("10", contract=()), "allow"),
        ('@limit_amount("10")', refund("10.01"), "deny amount_over_limit"),
        ('@limit_amount("10")', call(), "deny amount_over_limit"),
        ("@verify_owner", about(), "allow"),
        ("@verify_owner", call(), "deny owner_not_verified"),
        ("@confirm_arguments", call(), "require_confirmation confirm_arguments"),
        ("@confirm_arguments", call(mode="human"), "require_human run_needs_reviewer confirm_arguments"),
        ("@confirm_arguments", call(contract=NEVER), "deny confirm_arguments"),
        ('@force_route("m")', call(), "deny obligation_unmet"),
        ('@mask_field("a")', Query.model(caller(), "m"), "deny obligation_unmet"),
    ],
)
def test_an_obligation_is_met_or_denies(annotation, query, expected):
    rule = (
        f'{annotation} permit (principal, action in [Action::"call_tool", Action::"call_model"], resource);'
    )
    assert answer(query, rule) == expected


def test_the_enforcement_point_is_left_only_its_own_obligations():
    policy = Policy(f'@verify_owner @high_risk @mask_field("a.b, c") permit {EVERYTHING};')
    left = (Obligation("mask_field", "a.b"), Obligation("mask_field", "c"), Obligation("high_risk"))
    assert policy.decide(about(), NOW).obligations == left
    assert policy.decide(Query.model(caller(), "m"), NOW).obligations == ()


def test_two_forced_routes_deny():
    rules = "".join(f'@force_route("{route}") permit {EVERYTHING};' for route in "ab")
    assert answer(Query.model(caller(), "m"), rules) == "deny conflicting_routes"
