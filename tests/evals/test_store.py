import pytest

from tests.support.gateway import bearer


def alerts(team):
    found = team.gateway.http.get("/alerts", headers=team.headers).json()["items"]
    return [alert["message"] for alert in found if alert["kind"] == "eval.regression"]


def triage(team, case, verdict, note=""):
    [failure] = [one for one in team.get("/failures")["items"] if one["case"] == case]
    return team.send("POST", f"/failures/{failure['id']}/triage", {"triage": verdict, "note": note})


@pytest.mark.parametrize("summary", [{"accuracy": 0.9, "by": {"中": [1]}, "huge": 10**40}, "Fine.", None])
def test_a_run_is_kept_as_it_was_sent(team, summary):
    sent = {"dataset": "routing", "digest": "abc", "variant": "v2", "summary": summary, "cost": "0.25"}
    results = [{"id": "a", "passed": False, "answer": "no"}, {"id": "b", "passed": None}]
    team.record({}, **sent)
    made = team.send("POST", "/runs", sent | {"results": results, "commit": "1f2e"})
    shown = team.get(f"/runs/{made.json()['id']}")
    assert made.status_code == 201
    assert shown.items() >= (sent | {"results": results, "extra": {"commit": "1f2e"}}).items()
    assert (shown["cases"], shown["failed"], shown["untried"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"results": [{"id": "a", "passed": True}] * 2}, "2 results have the id 'a'"),
        ({"results": [{"id": "a"}]}, "passed"),
        ({"cost": -1}, "cost"),
        ({"dataset": "a\x1b[2J"}, "control character"),
        ({"summary": {"text": "x" * 70_000}}, "65,536 bytes"),
    ],
)
def test_a_bad_run_is_refused_with_its_cause(team, body, cause):
    refused = team.send("POST", "/runs", body)
    assert refused.status_code == 400
    assert cause in refused.json()["error"]["message"]
    assert team.get("/runs")["items"] == []


def test_a_run_is_compared_with_the_one_before_it_in_its_series(team):
    first = team.record(
        {"breaks": True, "mended": False, "stays": False}, summary={"by": {"a": 1}, "same": 2}
    )
    team.record({"breaks": False}, variant="another")
    outcomes = {"breaks": False, "mended": True, "stays": False, "new": False}
    second = team.record(outcomes, summary={"by": {"a": 0.5}, "same": 2}, digest="2")
    assert first["comparison"] is None
    assert team.get(f"/runs/{second['id']}/comparison") == second["comparison"]
    assert second["comparison"] == {
        "run": second["id"],
        "baseline": first["id"],
        "dataset_changed": True,
        "new_failures": ["breaks", "new"],
        "still_failing": ["stays"],
        "fixed": ["mended"],
        "added": ["new"],
        "dropped": [],
        "shrank": False,
        "moved": [{"metric": "by.a", "before": 1, "after": 0.5}],
    }
    assert alerts(team) == [f"The evaluation {second['id']} is worse than {first['id']} (new failures: 2)."]


@pytest.mark.parametrize("later", [{"a": True}, {"a": True, "b": None}, {"a": True, "easier": True}])
def test_dropping_a_failed_case_is_reported_and_fixes_nothing(team, later):
    team.record({"a": True, "b": False})
    changes = team.record(later)["comparison"]
    assert (changes["shrank"], changes["dropped"], changes["fixed"]) == (True, ["b"], [])
    assert [failure["case"] for failure in team.get("/failures")["items"]] == ["b"]
    assert "cases dropped: 1" in alerts(team)[0]


def test_a_pinned_baseline_stays_until_another_is_pinned(team):
    runs = [team.record({"a": passed})["id"] for passed in (True, False)]
    for run, new in zip(runs, (["a"], []), strict=True):
        team.send("POST", f"/runs/{run}/baseline").raise_for_status()
        changes = team.record({"a": False})["comparison"]
        assert (changes["baseline"], changes["new_failures"]) == (run, new)
    assert [run["id"] for run in team.get("/runs")["items"] if run["pinned"]] == runs[1:]


def test_an_excused_failure_stops_blocking_until_it_has_been_fixed_and_returns(team):
    failing = dict.fromkeys(("real", "accepted", "misjudged"), False)
    assert team.record(failing, cost=1)["blocking"] == list(failing)
    assert "say why" in triage(team, "accepted", "accepted").text
    for case in failing:
        triage(team, case, case, "A private remark.").raise_for_status()
    assert team.record(failing, cost=2)["blocking"] == ["real"]
    fix = team.record(dict.fromkeys(failing, True))
    assert {failure["fixed_by"] for failure in team.get("/failures?fixed=true")["items"]} == {fix["id"]}
    assert team.record(failing)["blocking"] == list(failing)
    trends = team.get("/trends")
    assert (trends["rounds"], trends["cost_per_round"], trends["fixed"]) == (4, "0.75", 2)
    assert trends["open"]["untriaged"] == 3
    assert trends["median_seconds_to_fix"] > 0
    assert len(team.gateway.events(team.name, "eval.triage")) == 3
    assert "private" not in str(team.gateway.events(team.name))


def test_an_agents_key_cannot_excuse_or_hide_a_failure(team):
    run = team.record({"a": False})["id"]
    [failure] = team.get("/failures")["items"]
    team.headers = bearer(team.gateway.key(team.name, "evals"))
    assert team.send("POST", f"/failures/{failure['id']}/triage", {"triage": "real"}).status_code == 403
    assert team.send("DELETE", f"/runs/{run}").status_code == 403


def test_failures_go_with_the_last_run_of_their_series(team):
    made = [
        team.send("POST", "/runs", {"results": [{"id": "a", "passed": False, "said": "x"}]}) for _ in "12"
    ]
    for run, left in zip(made, (1, 0), strict=True):
        team.send("DELETE", f"/runs/{run.json()['id']}").raise_for_status()
        assert len(team.get("/failures")["items"]) == left


def test_erasing_a_user_takes_the_details_that_they_sent(team):
    admin, team.headers = team.headers, bearer(team.gateway.key(team.name, "evals", users=["ann"]))
    run = team.send("POST", "/runs", {"results": [{"id": "a", "passed": True, "said": "Elm Street"}]}).json()
    team.gateway.http.post("/erasures", json={"user": "ann"}, headers=admin).raise_for_status()
    assert team.get(f"/runs/{run['id']}")["results"] == [{"id": "a", "passed": True}]
