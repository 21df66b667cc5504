from tests.support.gateway import Gateway
from tests.support.provider import provider
from tests.support.team import Team, request
from tests.support.workers import client_for_each_worker, wait_out_the_caches


def outcomes(workers, team, model):
    body = request("chat", model)
    replies = [worker.post("/v1/chat/completions", json=body, headers=team.headers()) for worker in workers]
    return ["ok" if reply.is_success else reply.json()["error"]["code"] for reply in replies]


def test_a_stop_reaches_both_workers_within_a_second_and_nothing_else_stops(tmp_path):
    with (
        provider() as upstream,
        Gateway(tmp_path, upstream.config()) as gateway,
        client_for_each_worker(gateway.start(workers=2), 2) as workers,
    ):
        stopped, other = Team(gateway), Team(gateway)
        assert outcomes(workers, stopped, "openai/a") == outcomes(workers, other, "openai/b") == ["ok"] * 2

        gateway.cli("stop", "tenant", stopped.name, "--reason", "a runaway agent")
        gateway.cli("stop", "route", "openai/b", "--all", "--reason", "a bad release")
        wait_out_the_caches()
        sent = len(upstream.requests)

        assert outcomes(workers, stopped, "openai/a") == ["tenant_stopped"] * 2
        assert outcomes(workers, other, "openai/b") == ["route_stopped"] * 2
        assert len(upstream.requests) == sent
        assert outcomes(workers, other, "openai/a") == ["ok"] * 2
