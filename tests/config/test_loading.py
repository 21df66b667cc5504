from decimal import Decimal

import pytest

from tallygate import config


@pytest.fixture
def load(tmp_path):
    def read(content, **environ):
        path = tmp_path / "tallygate.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return config.load(path, environ)

    return read


def test_values_mean_what_was_typed(load):
    tenants = load("tenants:\n  no: {monthly_budget: 0.10}\n  007:\n").tenants
    assert list(tenants) == ["no", "007"]
    assert tenants["no"].monthly_budget == Decimal("0.10")


def test_variables_fill_values_and_cannot_add_settings(load):
    text = 'tenants: {a: {servers: {s: {command: x, args: ["${A}", "${B:-b}", "$${A}", "$A"]}}}}'
    assert load(text, A="1, ${C}], env: {").tenants["a"].servers["s"].args == [
        "1, ${C}], env: {",
        "b",
        "${A}",
        "$A",
    ]


def test_anchors_share_settings(load):
    tenants = load(
        "tenants:\n  a: &a {monthly_budget: 1, hourly_fraction: 1}\n  b: {<<: *a, monthly_budget: 2}"
    ).tenants
    assert (tenants["b"].monthly_budget, tenants["b"].hourly_fraction) == (2, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(load, encoding):
    assert list(load("# 团队\r\ntenants:\r\n  acme:\r\n".encode(encoding)).tenants) == ["acme"]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("currency: USD\ntenant: {}", 2, "did you mean 'tenants'?"),
        ("tenants:\n  a:\n    monthly_budget: 1,200", 3, "write digits with a point"),
        ("tenants:\n  a:\n    hourly_fraction: 5", 3, "less than or equal to 1"),
        ("tenants:\n  a: {}\n  a: {}", 3, "set twice"),
        ("tenants:\n  a b: {}", 2, "not a valid name"),
        ("tenants:\n\ta: {}", 2, "not tabs"),
        ("currency:\xa0USD\ntenants: {}", 2, "no-break or wide space"),
        ("providers:\n  p:\n    api: opnai", 3, "use 'openai', 'anthropic', 'azure'"),
        ("providers:\n  p:\n    base_url: http://x", 2, "'api' is missing"),
        ("providers:\n  p:\n    api: openai\n    api_key: ${KEY}", 4, "KEY is not set"),
        ("providers:\n  p: {api: openai, api_key: ${KEY}}", 2, "put quotes around"),
        ("providers: {main: {api: openai}}\nmodels:\n  m:\n    provider: mian", 4, "did you mean 'main'?"),
        ("providers: {main: {api: openai}}\nmodels:\n  m:\n    provider: MAIN", 4, "did you mean 'main'?"),
        ("- a\n- b", 1, "should hold settings"),
        ("a: &a [*a]", 1, "refers to itself"),
        (b"currency: USD\n# caf\xe9", 2, "save the file as UTF-8"),
    ],
)
def test_a_mistake_gets_its_line_and_a_suggestion(load, content, line, words):
    with pytest.raises(config.ConfigError) as raised:
        load(content)
    [problem] = raised.value.problems
    assert (problem.line, words in str(problem)) == (line, True), problem


def test_all_mistakes_are_reported_at_once(load):
    with pytest.raises(config.ConfigError) as raised:
        load("tenants:\n  a:\n    budget: 1\n    rpm: 2\n  b:\n    monthly_budget: x")
    assert [problem.line for problem in raised.value.problems] == [3, 4, 6]


@pytest.mark.parametrize(
    "content",
    [
        'providers: {p: {api: openai, api_key: "hunter2',
        'providers: {p: {api: openai, api_key: "hunter2\\u00e9"}}',
        "providers: {p: {api: openai, api_key: [hunter2]}}",
        "providers: {p: {api: openai, base_url: 'https://me:hunter2@host'}}",
        "providers: {p: {api: openai, base_url: 'https://me:hunter2'}}",
        "alerts: {webhook: 'https://host', secret: hunter2}",
    ],
)
def test_a_secret_stays_out_of_the_message(load, content):
    with pytest.raises(config.ConfigError) as raised:
        load(content)
    assert "hunter2" not in str(raised.value)


def test_no_server_can_pass_for_the_agents_own_tools(load):
    """Those are not governed unless they have a contract."""
    with pytest.raises(config.ConfigError, match=r"tallygate\.yaml:4: .*own tools"):
        load("tenants:\n  acme:\n    servers:\n      local: {command: x}\n")
