import pytest

from tests.runs.holder import Holder, refusal


def test_a_child_inherits_and_records_its_chain(gateway):
    key = Holder.of_key(gateway, users=["*"], agents=["planner", "coder"])
    root = key.start(user="alice", agent="planner", tools=["files"], models=["openai/a*"], duration=60)
    child = root.start(agent="coder@2", tools=["files/read"])
    grandchild = child.start()
    report = key.report(grandchild.id)
    assert report["chain"] == [{"run": root.id, "agent": "planner"}, {"run": child.id, "agent": "coder@2"}]
    assert (report["user"], report["tools"], report["models"]) == ("alice", ["files/read"], ["openai/a*"])
    assert report["expires_at"] == key.report(root.id)["expires_at"]
    assert key.report(root.id)["children"] == [child.id]
    assert grandchild.chat("a1").status_code == 200
    assert grandchild.chat("b1").status_code == 404
    assert len(gateway.events(key.tenant, "run.delegate")) == 2


@pytest.mark.parametrize(
    ("wanted", "code"),
    [
        ({"scopes": ["mcp"]}, "scope_widened"),
        ({"tools": ["files"]}, "tool_widened"),
        ({"tools": ["files/write"]}, "tool_widened"),
        ({"models": ["*"]}, "model_widened"),
        ({"models": ["openai/*"]}, "model_widened"),
        ({"user": "bob"}, "user_not_allowed"),
    ],
)
def test_a_child_is_never_wider(gateway, wanted, code):
    key = Holder.of_key(gateway, users=["*"])
    root = key.start(user="alice", scopes=["gateway", "runs"], tools=["files/read"], models=["openai/a*"])
    assert refusal(root.post("/runs", wanted)) == (403, code)
    assert refusal(key.post("/runs", wanted | {"parent": root.id})) == (403, code)
    assert [event["reasons"] for event in gateway.events(key.tenant, "api")] == [[code]] * 2


def test_a_keys_own_tool_limits_reach_its_grandchildren(gateway):
    child = Holder.of_key(gateway, tools=["files"]).start().start()
    assert refusal(child.post("/runs", {"tools": ["billing"]})) == (403, "tool_widened")


def test_depth_is_limited(gateway):
    run = Holder.of_key(gateway).start()
    for _ in range(5):
        run = run.start()
    assert refusal(run.post("/runs", {})) == (403, "delegation_too_deep")


def test_ending_a_run_ends_those_below_it(gateway):
    key = Holder.of_key(gateway)
    root = key.start()
    child, sibling = root.start(), root.start()
    grandchild = child.start()
    assert grandchild.works()
    assert child.post(f"/runs/{child.id}/end").json()["status"] == "ended"
    assert refusal(grandchild.get("/usage")) == (401, "run_ended")
    assert [run.works() for run in (root, child, sibling)] == [True, False, True]
    assert refusal(key.post("/runs", {"parent": child.id})) == (409, "run_ended")


def test_anothers_run_looks_like_a_missing_one(gateway):
    key = Holder.of_key(gateway)
    run = key.start()
    strangers = [Holder.of_key(gateway), Holder.of_key(gateway, tenant=key.tenant), key.start(), run.start()]
    for stranger in strangers:
        for ask in (
            lambda who, name: who.get(f"/runs/{name}"),
            lambda who, name: who.get(f"/runs?cursor={name}"),
            lambda who, name: who.post(f"/runs/{name}/renew"),
            lambda who, name: who.post(f"/runs/{name}/end"),
            lambda who, name: who.post("/runs", {"parent": name}),
            lambda who, name: who.chat(x_tallygate_run=name),
        ):
            foreign, missing = ask(stranger, run.id), ask(stranger, "run_0")
            assert (foreign.status_code, foreign.text) == (404, missing.text)
        assert stranger.runs() == []
    assert run.works()


def test_an_admin_sees_and_ends_a_run_but_gets_no_token_for_it(gateway):
    run = Holder.of_key(gateway).start()
    admin = Holder.of_key(gateway, "runs", "admin", tenant=run.tenant)
    assert [found["id"] for found in admin.runs()] == [run.id]
    assert admin.post(f"/runs/{run.id}/renew").status_code == 404
    assert admin.post(f"/runs/{run.id}/end").status_code == 200
    assert not run.works()


def test_runs_are_listed_in_pages(gateway):
    key = Holder.of_key(gateway)
    started = {key.start().id for _ in range(5)}
    first = key.get("/runs?limit=3").json()
    second = key.get(f"/runs?limit=3&cursor={first['next']}").json()
    assert sorted(run["id"] for run in first["items"] + second["items"]) == sorted(started)
    assert second["next"] is None


def test_a_child_that_asks_for_longer_ends_with_its_parent(gateway):
    key = Holder.of_key(gateway)
    root = key.start(duration=60)
    assert key.report(root.start(duration=600).id)["expires_at"] == key.report(root.id)["expires_at"]
