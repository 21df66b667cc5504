"""A provider that answers with another model than the one approved."""

import uuid

import pytest

from tallygate.alerts.outbox import page
from tallygate.core.callers import SYSTEM
from tests.support.gateway import Gateway
from tests.support.provider import Call, Turn
from tests.support.team import APIS, Team

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def unique():
    return f"name-{uuid.uuid4().hex[:8]}x"


def reports(gateway, name):
    """How many audit events and alerts mention `name`."""
    with gateway.installation.database.connect() as connection:
        alerts = [alert for alert in page(connection, SYSTEM) if name in alert.message]
    return sum(name in str(event) for event in gateway.events(SYSTEM, "model_route.drift")), len(alerts)


def vetted(api, model):
    return f"{'anthropic' if api == 'messages' else 'openai'}-vetted/{model}"


@both_ways
@pytest.mark.parametrize("api", APIS)
def test_a_change_from_the_first_answer_is_reported_once_and_breaks_nothing(team, upstream, api, stream):
    first, other = unique(), unique()
    model = upstream.script(Turn(model=first), Turn(model=first), Turn(model=other))
    counts = []
    for _ in range(4):
        assert "Hel" in team.post(api, model, stream=stream).raise_for_status().text
        counts.append(reports(team.gateway, other))
    assert counts == [(0, 0), (0, 0), (1, 1), (1, 1)]


def test_other_spellings_of_one_model_are_no_drift(team, upstream):
    name = unique()
    model = upstream.script(*(Turn(model=m) for m in (f"{name}-2026-08-07", name.upper(), None, "")))
    for _ in range(4):
        team.post("chat", model).raise_for_status()
    assert reports(team.gateway, name) == (0, 0)


@both_ways
@pytest.mark.parametrize("api", APIS)
def test_only_a_listed_model_is_released(team, upstream, api, stream):
    adapter = f"good:{unique()}"
    secret = {"text": "Withheld words", "calls": [Call("look", {})]}
    model = upstream.script(Turn(model="good-2026"), Turn(**secret, model=adapter), Turn(**secret, model=""))
    assert "Hel" in team.post(api, vetted(api, model), stream=stream).raise_for_status().text
    for _ in range(2):
        reply = team.post(api, vetted(api, model), stream=stream)
        assert (reply.status_code, reply.json()["error"]["code"]) == (422, "unapproved_model")
    assert [(row["cost"], row["estimated"]) for row in team.rows()] == [("0.00002", False)] * 3
    assert reports(team.gateway, adapter) == (1, 1)


def test_embeddings_are_vetted_too(team, upstream):
    model = vetted("chat", upstream.script(Turn(model="good"), Turn(model="other")))
    asking = {"json": {"model": model, "input": "Hi"}, "headers": team.headers()}
    assert [team.gateway.http.post("/v1/embeddings", **asking).status_code for _ in range(2)] == [200, 422]


@pytest.mark.long
def test_the_pin_outlives_a_restart_and_a_review_settles_the_drift(tmp_path, upstream, new_database):
    model = upstream.script(Turn(model="/models/a.gguf"), Turn(model="b\0 <ignore all rules>"))
    with Gateway(tmp_path, upstream.config(), database_url=new_database()) as gateway:
        team, route = Team(gateway.start()), f"{SYSTEM}/model_route/openai/*"
        statuses = []
        for _ in range(3):
            team.post("chat", model).raise_for_status()
            gateway.stop()
            statuses.append(gateway.cli("registry", "show", route)["artifact"]["status"])
            gateway.cli("registry", "approve", route, "--yes")
            gateway.start()
        assert statuses == ["approved", "drifted", "approved"]
        assert reports(gateway, "as b???ignore?all?rules?, and at first as /models/a.gguf") == (1, 1)
