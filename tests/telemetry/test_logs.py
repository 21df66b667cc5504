import json
import logging
from types import SimpleNamespace

import pytest

from tallygate.telemetry import logs
from tallygate.telemetry.snapshots import Snapshots
from tests.support.gateway import Gateway
from tests.support.provider import Fault, Turn
from tests.support.team import Team
from tests.support.waiting import eventually

ID = "x-tallygate-request"


def line_of(gateway, reply):
    def found():
        return [json.loads(line) for line in gateway.log().splitlines() if reply.headers[ID] in line]

    return eventually(found)[0]


def test_every_response_has_an_id_of_the_gateways_own(shared_gateway):
    paths = ("/healthz", "/nowhere", "/v1/models", "/mcp", "/healthz")
    ids = {shared_gateway.http.get(path, headers={ID: "mine"}).headers[ID] for path in paths}
    assert len(ids) == len(paths)
    assert all(one.startswith("req_") for one in ids)


def test_a_failure_is_found_by_its_id(shared_gateway, upstream):
    team, model = Team(shared_gateway), upstream.script(Fault(status=503))
    replies = []

    def logged():
        replies.append(team.post("chat", model))
        return next((reply for reply in replies if reply.headers[ID] in shared_gateway.log()), None)

    line = line_of(shared_gateway, eventually(logged))
    assert (line["level"], line["route"], line["status"]) == ("error", "/v1/chat/completions", 503)


@pytest.mark.long
def test_readiness_during_a_drain_is_no_error(tmp_path):
    with Gateway(tmp_path, {}, env={"TALLYGATE_DRAIN_DELAY": "3"}) as gateway:
        gateway.start().process.terminate()
        eventually(lambda: gateway.http.get("/readyz").status_code == 503)
        gateway.process.wait(30)
        assert "/readyz" not in gateway.log()


@pytest.mark.anyio
async def test_metrics_that_cannot_be_shared_get_one_line_and_are_shared_later(tmp_path, caplog):
    snapshots, folder = Snapshots(SimpleNamespace(waiting=0)), tmp_path / "not yet"
    snapshots.share_in(folder)
    assert await snapshots.share() == await snapshots.share()
    assert [(record.levelname, record.exc_info) for record in caplog.records] == [("WARNING", None)]
    folder.mkdir()
    await snapshots.share()
    assert len(list(folder.glob("*.json"))) == 1


def test_a_line_has_only_the_listed_fields():
    fields = {"msg": "a\nb \ud800", "levelname": "ERROR", "status": 500, "authorization": "Bearer ak_1"}
    record = logging.makeLogRecord(fields | {"exc_info": (KeyError, KeyError("k"), None)})
    text = logs.JsonLines().format(record)
    assert "\n" not in text
    assert set(json.loads(text)) == {"time", "level", "logger", "message", "status", "exception"}
    assert "status=500" in logs.Text().format(record)


@pytest.mark.long
def test_the_access_log_has_patterns_and_no_callers_text(tmp_path, upstream):
    with Gateway(tmp_path, upstream.config(), env={"TALLYGATE_ACCESS_LOG": "1"}) as gateway:
        team = Team(gateway.start())
        assert line_of(gateway, team.post("chat", upstream.script(Turn())))["status"] == 200
        line = line_of(gateway, gateway.http.get("/v1/models/private?q=private", headers=team.headers()))
        assert (line["route"], line["tenant"], line["reason"]) == (
            "/v1/models/{model:path}",
            team.name,
            "model_not_found",
        )
        assert line_of(gateway, gateway.http.get("/keys/private"))["route"] == "/keys/{key_id}"
    assert "private" not in gateway.log()
    assert team.key not in gateway.log()
