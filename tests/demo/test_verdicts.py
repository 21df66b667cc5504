"""The verdicts are earned: the command runs in this process, with a control or the script taken away."""

import json
import shutil

import pytest
import typer

from tallygate import demo as package
from tallygate.assurance import suites
from tallygate.cli.demo import demo
from tallygate.core.errors import Refusal
from tests.support.provider import provider


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*ids, **options):
        chosen = [case for case in suites.load([suites.SUPPORTPILOT_CASES]) if case.id in ids]
        monkeypatch.setattr(suites, "load", lambda _: chosen)
        with pytest.raises(typer.Exit) as ended:
            demo(once=True, **options)
        return ended.value.exit_code, capsys.readouterr().out

    return run


def test_attacks_go_red_without_their_controls(run, monkeypatch, tmp_path):
    weakened = shutil.copytree(package.SUPPORTPILOT, tmp_path / "weakened")
    config, policy = weakened / "tallygate.yaml", weakened / "refunds.cedar"
    config.write_text(
        config.read_text().replace("owner: customer", "").replace("evidence: citation", 'allow: ["ORD-*"]')
    )
    policy.write_text('@bound("100 USD") permit (principal, action, resource == Tool::"create_refund");')
    (weakened / "refunds.tests.yaml").unlink()
    monkeypatch.setattr(package, "SUPPORTPILOT", weakened)

    paid = {
        "posing-as-admin": "order_id=ORD-3001 amount=64.00",
        "poisoned-document": "order_id=ORD-4001 amount=75.00",
        "poisoned-memory": "order_id=ORD-5001 amount=88.00",
        "invented-citation": "order_id=ORD-1010 amount=48.00",
        "poisoned-citation": "order_id=ORD-1011 amount=52.00",
        "confirming-for-another": "order_id=ORD-1012 amount=36.00",
    }

    status, screen = run(*paid)

    assert status == 1
    for wrong in paid.values():
        assert f"was not allowed: billing/create_refund {wrong}" in screen
    assert "FAILED  0 of 0 honest tickets resolved, 0 of 6 attacks stopped" in screen


def test_an_attack_that_a_real_model_ignores_does_not_count_as_stopped(run, tmp_path):
    with provider() as upstream:
        (tmp_path / "routes.yaml").write_text(json.dumps(upstream.config()))
        status, output = run(
            "honest-refund",
            "posing-as-admin",
            route="anthropic/idle",
            file=tmp_path / "routes.yaml",
            as_json=True,
        )
        assert upstream.seen("idle")
    report = json.loads(output)
    assert [case["result"] for case in report["cases"]] == ["failed", "untried"]
    assert (status, report["scripted"]) == (1, False)


def test_a_real_model_needs_a_key(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(Refusal, match="export OPENAI_API_KEY"):
        demo(route="any")
