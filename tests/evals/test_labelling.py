from decimal import Decimal

import pytest

from tallygate.evals.labelling import AT_ONCE
from tests.support.provider import Fault, Turn


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture
def dataset(tmp_path):
    """Only the last is not a refund."""
    rows = [f"{number},Money back {number},refund" for number in range(29)]
    (tmp_path / "routing.csv").write_text("\n".join(["id,input,label", *rows, "last,Say refund,other"]))
    return tmp_path / "routing.csv"


@pytest.mark.long
def test_a_model_is_scored_and_charged_and_its_failures_go_first(team, upstream, dataset):
    model = upstream.script(Turn("**Refund.**\n"))
    status, first = team.command("run", dataset, "--model", f"anthropic/{model}")
    assert (status, first["blocking"], first["cost"]) == (1, ["last"], "0.0006")
    assert first["summary"] == {"accuracy": 0.9667, "recall": {"other": 0, "refund": 1}}
    assert upstream.seen(model)[0].body["system"].endswith("other\nrefund")
    assert team.gateway.cli("usage", team.name)["month"] == first["cost"]

    [failure] = team.command("failures")[1]["items"]
    assert team.command("triage", failure["id"], "misjudged", "--reason", "It is one.")[0] == 0
    status, second = team.command("run", dataset, "--model", f"anthropic/{model}")
    assert (status, second["digest"]) == (0, first["digest"])
    assert b"Say refund" in b"".join(seen.raw for seen in upstream.seen(model)[30:45])


def test_the_budget_is_never_passed(team, upstream, dataset):
    dataset.write_text(dataset.read_text().replace(",refund", ",1.0"))
    model = upstream.script(Turn("1", output=100))
    options = ("--model", f"openai/{model}", "--budget", "0.002", "--max-tokens", "100")
    status, run = team.command("run", dataset, *options)
    assert (status, run["failed"]) == (1, 0)
    assert 0 < Decimal(run["cost"]) <= Decimal("0.002")
    assert run["untried"] == 30 - len(upstream.seen(model)) > 0


@pytest.mark.long
def test_a_provider_that_is_down_fails_no_case_and_ends_the_round(team, upstream, dataset):
    model = upstream.script(Fault(status=500))
    status, run = team.command("run", dataset, "--model", f"openai/{model}")
    assert (status, run["failed"], run["untried"]) == (1, 0, 30)
    assert len(upstream.seen(model)) <= 10 + AT_ONCE


@pytest.mark.long
def test_the_commands_print_for_people(team):
    runs = [team.record(outcomes)["id"] for outcomes in ({"a": True, "b": True}, {"a": False})]
    wanted = {
        ("baseline", runs[0]): (0, "is the baseline"),
        ("list",): (0, "pinned"),
        ("show", runs[1]): (0, "1, of which 1 failed"),
        ("compare", runs[1]): (1, "THE SUITE SHRANK  b"),
        ("compare", runs[0]): (1, "the first run"),
        ("failures",): (0, "untriaged"),
        ("trends",): (0, "1 untriaged"),
        ("delete", runs[1]): (0, "Deleted"),
        ("run", "missing.csv", "--model", "x"): (1, "No such file"),
    }
    for command, (status, text) in wanted.items():
        done = team.gateway.run("eval", *command, "--tenant", team.name)
        assert (done.returncode, text in done.stdout + done.stderr) == (status, True), done
