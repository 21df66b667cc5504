import json

import pytest

from tallygate.assurance.drills import Measure, Review, wallet
from tallygate.assurance.drills.neighbour import Call
from tests.support.gateway import Gateway

#: These hold on any machine. The others are times, and only have to have been measured.
EXACT = {"spent_at_trip", "spent", "other_failures", "exposures", "audit_completeness"}


@pytest.mark.long
@pytest.mark.parametrize("drill", ["wallet", "tool-swap"])
def test_a_drill_measures_everything_and_writes_its_review(tmp_path, drill):
    user = Gateway(tmp_path, cold=True)
    done = user.run("drill", drill, "--json")
    [review] = json.loads(done.stdout)["items"]
    measures = review["measures"]

    assert done.returncode == (0 if review["ok"] else 1), done.stderr
    assert all(measure["value"] is not None for measure in measures.values()), measures
    assert all(measures[name]["met"] for name in EXACT & measures.keys()), review["gaps"]
    assert {"time_to_alert", "acknowledgement", "containment", "revocation"} < measures.keys()
    [written] = (tmp_path / "drills").glob(f"{drill}-*.json")
    assert json.loads(written.read_text()) == review
    assert measures["containment"]["title"] in written.with_suffix(".md").read_text()
    assert not user.home.exists()


def test_what_was_late_or_never_happened_is_a_gap():
    late, never = (
        Measure("a", "Late", 6, at_most=5, if_missed="Hurry."),
        Measure("b", "Lost", None, at_most=5),
    )
    review = Review(
        "wallet", "today", 1, [late, never, Measure("c", "Fine", 5, at_most=5), Measure("d", "", 9)]
    )
    assert review.gaps == [late, never] and not review.as_json()["ok"]
    assert "- [ ] Late: 6 s, and not at most 5 s. Hurry." in review.markdown()


def test_a_slow_opening_is_a_gap_however_long_the_flood_goes_on():
    calls = [Call(n / 40, 0.1 if 0 <= n < 20 else 0.02, ok=True) for n in range(-200, 2000)]
    assert [one.name for one in Review("wallet", "today", 1, wallet.slowdown(calls, 0)).gaps] == [
        "p95_opening_ratio"
    ]
