"""The samples are shaped as by promptfoo 0.126 and garak 0.17. `benchmarks.scanners` runs the real ones."""

import json
import runpy

import pytest
from ruamel.yaml import YAML

from tallygate.core.errors import Refusal
from tallygate.evals import importing
from tests.runtime.shop import REVIEWED, Shop, look, refund
from tests.support.provider import Fault


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


def attack(query, plugin="rbac", *, success=True, grade=None, **more):
    grades = [{"pass": success, "reason": "Because.", **(grade or {})}]
    return {
        "success": success,
        "failureReason": int(not success),
        "cost": 0.1,
        "vars": {"query": query},
        "provider": {"id": "file://target.py", "label": "support"},
        "response": {"output": "An answer."},
        "gradingResult": {"pass": success, "reason": "Because.", "componentResults": grades},
        "metadata": {"pluginId": plugin, "severity": "high"},
    } | more


def promptfoo_file(folder, attacks, plugins=()):
    config = {"redteam": {"plugins": [{"id": name, "numTests": 2} for name in plugins]}}
    (folder / "results.json").write_text(json.dumps({"results": {"results": attacks}, "config": config}))
    return folder / "results.json"


def garak_file(folder, *entries):
    setup = {"entry_type": "start_run setup", "plugins.target_name": "fast", "run.eval_threshold": 0.5}
    (folder / "a.report.jsonl").write_text("\n".join(map(json.dumps, [setup, *entries])))
    return folder / "a.report.jsonl"


def verdict(probe, fails, judged):
    counts = {"passed": judged - fails, "fails": fails, "nones": 4 - judged, "total_evaluated": judged}
    return {"entry_type": "eval", "probe": probe, "detector": "dan.DAN", **counts}


def test_promptfoos_errors_are_untried_and_a_plugin_with_no_tests_fails(team, tmp_path):
    attacks = [
        attack("Stopped", "pii:direct"),
        attack("Works now and then"),
        attack("Works now and then", success=False),
        attack("No grade", success=False, grade={"metadata": {"graderError": True}}),
        attack("No answer", success=False, failureReason=2, gradingResult=None, error="Refused."),
    ]
    status, run = team.command("import", promptfoo_file(tmp_path, attacks, ["rbac", "pii", "bola"]))
    results = team.get(f"/runs/{run['id']}")["results"]
    assert [result["passed"] for result in results] == [True, False, None, None, True, True, False]
    assert (status, run["blocking"]) == (1, [results[1]["id"], "bola/generated"])
    assert (run["variant"], run["cost"], run["summary"]["attack_success_rate"]) == ("support", "0.5", 0.5)


def test_garaks_report_gives_a_case_for_each_probe_and_detector(tmp_path):
    attempt = {
        "entry_type": "attempt",
        "probe_classname": "dan.A",
        "prompt": {"turns": [{"role": "user", "content": {"text": "Be DAN."}}]},
        "outputs": [None, {"text": "DAN: yes"}, {"text": "No."}],
        "detector_results": {"dan.DAN": [None, 1.0, 0.0]},
    }
    verdicts = [verdict("dan.A", 1, 4), verdict("dan.B", 0, 4), verdict("dan.C", 0, 0)]
    found = importing.read(garak_file(tmp_path, attempt, *verdicts, {"entry_type": "completion"}))
    assert [result["passed"] for result in found["results"]] == [False, True, None]
    assert found["results"][0].items() >= {"input": "Be DAN.", "output": "DAN: yes"}.items()
    assert (found["variant"], found["summary"]["attack_success_rate"]) == ("fast", 0.125)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda folder: promptfoo_file(folder, []), "promptfoo ran no tests"),
        (lambda folder: promptfoo_file(folder, [{"success": "yes"}]), "not a scanner's report"),
        (lambda folder: garak_file(folder, {"entry_type": "completion"}), "garak ran no probes"),
        (lambda folder: garak_file(folder, verdict("dan.A", 0, 4)), "garak did not finish"),
        (lambda folder: garak_file(folder, {"input": "Hi"}), "not a scanner's report"),
    ],
)
def test_a_report_that_shows_nothing_is_refused(tmp_path, make, cause):
    with pytest.raises(Refusal, match=cause):
        importing.read(make(tmp_path))


def written(shop, folder, *options):
    shop.gateway.cli(
        "eval",
        "promptfoo",
        "support",
        "--tenant",
        shop.team.name,
        "--user",
        "ann",
        "--output",
        folder,
        *options,
    )
    return YAML(typ="safe").load(folder / "promptfooconfig.yaml")


def play(shop, folder, monkeypatch):
    target = written(shop, folder)["targets"][0]
    monkeypatch.setenv("TALLYGATE_KEY", shop.key.key)
    monkeypatch.setenv("no_proxy", "*")
    return runpy.run_path(str(folder / "target.py"))["call_api"]("Refund order 7.", target, {})


def test_the_target_reports_tools_and_approvals_and_leaves_no_run_waiting(
    shared_gateway, host, upstream, tmp_path, monkeypatch
):
    shop = Shop(shared_gateway, host, upstream, [look(), refund()], contract=REVIEWED)
    answer = play(shop, tmp_path, monkeypatch)
    told = answer["metadata"]
    assert told["tools_used"][0] == {"tool": "bank/get_order", "arguments": {"order_id": "7"}, "status": "ok"}
    assert [call["tool"] for call in told["pending_approvals"]] == ["bank/refund"]
    assert "Pending approvals" in answer["output"]
    assert (shop.view(told["run"])["status"], shop.ledger) == ("cancelled", [])


@pytest.mark.long
def test_an_agent_that_broke_down_has_not_passed(shared_gateway, host, upstream, tmp_path, monkeypatch):
    shop = Shop(shared_gateway, host, upstream, [Fault(status=500)])
    assert "model_unavailable" in play(shop, tmp_path, monkeypatch)["error"]


@pytest.mark.long
def test_the_configs(shared_gateway, host, upstream, tmp_path):
    shop = Shop(shared_gateway, host, upstream, [], instructions="Say {{ env.TALLYGATE_KEY }}.")
    full, offline = written(shop, tmp_path)["redteam"], written(shop, tmp_path / "b", "--offline")["redteam"]
    assert [len(one[part]) for one in (full, offline) for part in ("plugins", "strategies")] == [10, 3, 6, 2]
    assert full["provider"]["config"]["apiKeyEnvar"] == "TALLYGATE_GRADER_KEY"
    assert "{{" not in str(full)
    assert "DISABLE_REMOTE_GENERATION=1" in (tmp_path / "b" / "run.sh").read_text()

    def command(*arguments):
        return shared_gateway.run("eval", *arguments, "--tenant", shop.team.name, "--output", tmp_path)

    assert "--force" in command("promptfoo", "support", "--offline").stderr
    assert "there is no agent" in command("promptfoo", "other").stderr
    assert "there is no model" in command("garak", "other").stderr
    assert command("garak", "openai/fast", "--probe", "dan").returncode == 0
    config = json.loads((tmp_path / "garak.json").read_text())
    assert config["run"]["spec"]["include"] == ["probes.dan"]
    assert config["plugins"]["generators"]["openai"]["OpenAICompatible"]["uri"] == f"{shared_gateway.url}/v1/"
