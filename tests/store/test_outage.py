"""If the record cannot be written, the call does not happen; and nothing stays held afterwards."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.gateway import Gateway
from tests.support.provider import Fault, Turn, provider
from tests.support.team import Team
from tests.support.waiting import eventually


@pytest.mark.long
@pytest.mark.slow
def test_a_stalled_database_stops_calls_and_loses_no_cost(tmp_path, new_database):
    gate = threading.Event()
    with (
        provider() as upstream,
        Gateway(tmp_path, upstream.config(), database_url=new_database()) as gateway,
        ThreadPoolExecutor() as pool,
    ):
        team = Team(gateway.start())
        begun, not_begun = upstream.script(Fault(gate=gate)), upstream.script(Turn())
        unsettled = pool.submit(team.post, "chat", begun)
        eventually(lambda: upstream.seen(begun))
        with gateway.installation.database.transaction(team.name):
            gate.set()
            replies = [team.post("chat", not_begun), unsettled.result()]
        assert [reply.json()["error"]["code"] for reply in replies] == ["store_unavailable"] * 2
        assert not upstream.seen(not_begun)
        eventually(lambda: team.usage().held == "0")
        assert [(row["model"], row["cost"]) for row in team.rows()] == [(begun, "0.00002")]
        assert team.post("chat", not_begun).status_code == 200


def test_no_call_fails_after_postgresql_is_back(tmp_path, postgres):
    with (
        provider() as upstream,
        Gateway(tmp_path, upstream.config(), database_url=postgres.new_database()) as gateway,
    ):
        team = Team(gateway.start())
        assert team.post("chat", "openai/any").status_code == 200
        postgres.stop()
        time.sleep(0.5)
        postgres.start()
        assert team.post("chat", "openai/any").status_code == 200
