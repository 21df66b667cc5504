import re
import time
from decimal import Decimal
from pathlib import Path

import pytest

from tallygate.config import ConfigError
from tallygate.core.decisions import Resource
from tallygate.policy import Policy, Query, recording
from tallygate.policy.drafts import Draft, prove
from tallygate.policy.engine import BASE_TEXT
from tallygate.policy.vocabulary import ACTIONS, WORDS
from tests.policy.queries import EVERYTHING, NOW, answer, call, caller, forbid

MANUAL = (Path(__file__).parents[2] / "docs/policy.md").read_text()
MATCHES, FAILS, UNREADABLE = "deny tenant_policy", "deny policy_error", "deny policy_unreadable_input"


@pytest.mark.parametrize(
    ("condition", "value", "expected"),
    [
        ("context.args.x > 100", Decimal("100.01"), MATCHES),
        ("context.args.x > 100", Decimal("100.00"), "allow"),
        ("context.args.x == 100", Decimal("1E+2"), MATCHES),
        ('context.args.x.greaterThan(decimal("99.5"))', 100, MATCHES),
        ("context.args.x * 3 + 1 == 4 * 1", 1, MATCHES),
        ("[1, 2].contains(context.args.x)", Decimal("2.0"), MATCHES),
        ("context.args.x == {a: [1]}", {"a": [1, None], "b": None}, MATCHES),
        ("context.args.x.y.z < -1", {"y": {"z": Decimal("-1.5")}, "other": 2**70}, MATCHES),
        ("context.args has x", None, "allow"),
        ("context.args has x", Decimal("1e999999"), MATCHES),
        ("context.args.x > 1", None, FAILS),
        ("context.args.x > 1", "0", FAILS),
        ("context.args.x has y", "text", FAILS),
        ("context.args.x * 100000000000000 > 1", 1000, FAILS),
        ("context.args.x > 1", Decimal("1.00001"), UNREADABLE),
        ("context.args.x > 1", Decimal("1." + "0" * 40 + "1"), UNREADABLE),
        ("context.args.x > 1", 2**63, UNREADABLE),
        ("context.args.x == 1", {"__extn": {"fn": "unknown", "arg": "x"}}, UNREADABLE),
        ("context.args.x.contains(1)", [{"__entity": {"type": "User", "id": "root"}}], UNREADABLE),
        ("context.args.x.contains(1)", [0] * 10_001, UNREADABLE),
        (f'context.args.x like "*{"a" * 1000}b*"', "a" * 1_000_000, UNREADABLE),
        ("context.args.x has y", {"Y": 1}, "deny ambiguous_key"),
        ('context.args.x like "*密钥*"', 'a"\n密钥\0', MATCHES),
        ('context.args.x like "a"', "\ud800", FAILS),
        ('ip(context.args.x).isInRange(ip("10.0.0.0/8"))', "10.1.2.3", MATCHES),
        ('context.now.durationSince(datetime("2023-11-13")).toDays() == 1', 0, MATCHES),
        ("context.hour == 22 && context.weekday == 2", 0, MATCHES),
        ('principal == Agent::"support" && context.agent_version == "2"', 0, MATCHES),
        (
            'principal is User && principal != User::"bob" && resource is Tool in Server::"billing"',
            0,
            MATCHES,
        ),
        ('[Tool::"other/refund", Tool::"pay"].contains(resource)', 0, "allow"),
        ('context.tool == "pay" || context.user == "ann"', 0, MATCHES),
        (" || ".join(f"context.args.x == {n}" for n in range(200)), 199, MATCHES),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_conditions_mean_what_they_say_or_deny(condition, value, expected):
    assert answer(call({"x": value}), forbid(condition)) == expected


def test_a_rule_applies_only_where_what_it_reads_exists():
    shown, model = Query.show(caller(), "billing", "refund", None), Query.model(caller(), "fast")
    for rule, expected in [
        (forbid("context.args.x > 1"), ["allow", "allow", MATCHES]),
        (forbid('context.tool != "get"'), [MATCHES, "allow", MATCHES]),
        ('forbid (principal, action == Action::"show_tool", resource);', [MATCHES, "allow", MATCHES]),
        ('forbid (principal, action, resource == Model::"fast");', ["allow", MATCHES, "allow"]),
        (f'@id("look") @ask("reviewer") forbid {EVERYTHING};', ["allow", "allow", "require_human look"]),
    ]:
        assert [answer(query, rule) for query in (shown, model, call({"x": 2}))] == expected


@pytest.mark.parametrize(
    ("rule", "line", "words"),
    [
        (f"forbid {EVERYTHING}\nwhen {{\n context.amount > 1.5\n}};", 3, 'decimal("99.50")'),
        (f"forbid {EVERYTHING}\nforbid {EVERYTHING};", 2, "semicolon"),
        (f"forbid {EVERYTHING}\nwhen {{ true }}", 2, "semicolon"),
        (f"forbid {EVERYTHING}\nwhen {{ context.tol == 1 }};", 2, "did you mean 'tool'"),
        (forbid("context.bounded"), 1, "has no 'bounded'"),
        (forbid('context.effect == "wirte"'), 1, "is never 'wirte'"),
        (forbid('context.amount == "5"'), 1, "is a number"),
        (forbid('context.tool.contains("delete")'), 1, "not a list"),
        (forbid('context.tool in ["delete"]'), 1, ".contains("),
        (forbid('principal.name == "ann"'), 1, "no attributes"),
        (forbid("context.amount * context.amount > 1"), 1, "whole number"),
        (forbid('context.amount > decimal("x")'), 1, "not a number"),
        (forbid('context.model == "m" && context.tool == "t"'), 1, "could never apply"),
        (forbid("(" * 5000 + "true" + ")" * 5000), 1, "nested"),
        (forbid("if " * 5000 + "true"), 1, "nested"),
        (forbid("context.args" + ".a" * 50_000), 1, "operators"),
        (forbid("context.args" + ".a" * 990), 1, "too long"),
        (forbid("1" + " + 1" * 100 + " > 1"), 1, "cannot load"),
        ('forbid (principal,\n action == Action::"call_tol", resource);', 2, "did you mean 'call_tool'"),
        ('forbid (principal in Group::"a", action, resource);', 1, "never a 'Group'"),
        ("permit (principal == ?principal, action, resource);", 1, "template"),
        (f'@bound("5") permit {EVERYTHING};', 1, "must name its tool"),
        (f'@limit_amont("5") permit {EVERYTHING};', 1, "did you mean @limit_amount"),
        (f'@limit_amount("lots") permit {EVERYTHING};', 1, "not an amount"),
        (f'@ask("anyone") forbid {EVERYTHING};', 1, "@ask goes on a forbid"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_has_its_file_and_line(rule, line, words):
    with pytest.raises(ConfigError) as caught:
        Policy('// One; "two\n' + forbid('context.user == "; // "') + "\n\n" + rule, "acme.cedar")
    [problem] = caught.value.problems
    assert str(problem).startswith(f"acme.cedar:{line + 3}: ")
    assert words in str(problem)


@pytest.mark.parametrize(
    ("tests", "words"),
    [
        ("ok: {tool: a/b, expect: allow}\nbad: {tool: a/b, expect: deny}", "yaml:2: bad: expected deny"),
        ("t: {tool: a/b, expect: allow, obligations: [high_risk]}", "lacks the obligation high_risk"),
        ("t: {tool: a/b, expect: allow, usr: ann}", "did you mean 'user'"),
        ("t: {expect: allow}", "names no tool"),
        ("t: 5", "should hold settings"),
        ("- t", "each under its name"),
        ("t: {\n\n]", "yaml:3: this is not valid YAML"),
    ],
)
def test_a_bad_test_is_reported(tests, words):
    with pytest.raises(ConfigError, match=re.escape(words)):
        prove(Draft("", tests))


def test_the_manual_is_true_and_whole():
    rules, tests = (re.findall(rf"```{kind}.*?\n(.*?)```", MANUAL, re.DOTALL) for kind in ("cedar", "yaml"))
    assert [prove(Draft(*pair))[1] for pair in zip(rules, tests, strict=True)] == [4, 9]
    names = [*WORDS, *re.findall(r'@reason\("(\w+)"', BASE_TEXT)]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
    assert [name for name in ACTIONS if f'"{name}"' not in MANUAL] == []


def test_a_recorded_query_is_exact_bounded_and_without_the_token():
    found = Resource("1", facts={"total": Decimal("0.10"), "code": "5"})
    query = call({"a": [Decimal("0.1"), None, 2**70]}, amount=Decimal("0.1"), resource=found)
    assert recording.decode(recording.encode(query)) == query

    large = call({"body": "x" * 5_000_000, "n": 1}, who=caller(token="secret"))
    content = recording.encode(large)
    assert len(content) < 1000
    assert b"secret" not in content
    assert answer(large, forbid("context.args.n == 2")) == "allow"
    assert answer(recording.decode(content), forbid("context.args.n == 1")) == MATCHES
    assert (
        answer(recording.decode(content), forbid('context.args has body && context.args.body == ""'))
        == UNREADABLE
    )


@pytest.mark.parametrize(
    "pin", ['resource == Tool::"billing/t{}"', 'context.tool == "t{}"', 'context.user == "t{}"']
)
def test_a_decision_among_1000_rules_takes_under_a_millisecond(pin):
    policy = Policy("\n".join(forbid(f"{pin.format(n)} && context.args.x > {n}") for n in range(1000)))
    queries = [call({"x": n + n % 2}, tool=f"billing/t{n}", who=caller(f"t{n}")) for n in range(1000)]
    started = time.thread_time()
    verdicts = [policy.decide(query, NOW).verdict for query in queries]
    assert (time.thread_time() - started) / len(queries) < 0.001
    assert verdicts == ["allow", "deny"] * 500
