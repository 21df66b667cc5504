from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.runs.holder import Holder, answering, refusal
from tests.support.provider import Call, Turn


def calls_per_run(key):
    return sorted(len(key.report(run["id"])["model_calls"]) for run in key.runs())


def test_a_named_run_lends_its_user_and_limits(gateway):
    key = Holder.of_key(gateway, users=["*"])
    run = key.start(user="alice", models=["openai/small"])
    assert key.chat("small", x_tallygate_run=run.id).status_code == 200
    assert key.chat("large", x_tallygate_run=run.id).status_code == 404
    assert refusal(key.chat("small", x_tallygate_run=run.id, x_tallygate_user="bob"))[0] == 404
    assert len(key.report(run.id)["model_calls"]) == 1
    key.post(f"/runs/{run.id}/end")
    assert refusal(key.chat("small", x_tallygate_run=run.id)) == (403, "run_ended")


@pytest.mark.parametrize("header", ["x-claude-code-session-id", "session-id"])
def test_a_session_is_one_run_for_one_key_and_user(gateway, upstream, header):
    key = Holder.of_key(gateway, users=["*"])
    other = Holder.of_key(gateway, tenant=key.tenant, users=["*"])
    session = {header: "the-same-session", "x-tallygate-user": "alice"}
    session["model"] = upstream.script(Turn(calls=[Call("look", {})]))
    with ThreadPoolExecutor(8) as pool:
        assert {reply.status_code for reply in pool.map(lambda _: key.chat(**session), range(8))} == {200}
    key.chat(**session | {"x-tallygate-user": "bob"})
    other.chat(**session)
    assert (calls_per_run(key), calls_per_run(other)) == ([1, 8], [1])
    (run,) = key.get("/runs", x_tallygate_user="alice").json()["items"]
    assert refusal(key.post(f"/runs/{run['id']}/renew"))[0] == 409
    key.post(f"/runs/{run['id']}/end")
    assert refusal(key.chat(**session)) == (403, "run_ended")


def test_an_answer_to_a_tool_call_continues_its_run(gateway, upstream):
    key = Holder.of_key(gateway)
    other = Holder.of_key(gateway, tenant=key.tenant)
    call = Call("look", {})
    key.chat(upstream.script(Turn(calls=[call])))
    key.chat(messages=answering(call))
    other.chat(messages=answering(call))
    assert (calls_per_run(key), calls_per_run(other)) == ([2], [])


def test_a_call_id_that_two_runs_used_leads_to_neither(gateway, upstream):
    key = Holder.of_key(gateway)
    call = Call("look", {}, id="call_1")
    model = upstream.script(Turn(calls=[call]))
    for _ in range(3):
        key.chat(model)
    key.chat(messages=answering(call))
    assert calls_per_run(key) == [1, 1, 1]
