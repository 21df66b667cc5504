import json
import secrets

import pytest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes, mcp_attributes

from tests.a2a.team import Team as Delegator
from tests.runtime.shop import DONE, Shop, look
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_server import Server, text
from tests.support.mcp_team import ERAS, McpTeam
from tests.support.provider import Fault, Turn
from tests.support.team import APIS, Team
from tests.support.waiting import eventually
from tests.telemetry.collector import collecting

pytestmark = pytest.mark.long

PRIVATE, CALLERS_SPAN = "Zanzibar-7731", "00f067aa0ba902b7"
CONVENTIONS = [*vars(gen_ai_attributes).values(), *vars(mcp_attributes).values()]


def new_trace(flags="01"):
    trace = secrets.token_hex(16)
    return trace, {"traceparent": f"00-{trace}-{CALLERS_SPAN}-{flags}"}


@pytest.fixture(scope="module")
def collector():
    with collecting() as served:
        yield served
    assert PRIVATE.encode() not in served.raw
    used = {name for span in served.spans for name in span.attributes if name.startswith(("gen_ai.", "mcp."))}
    assert [name for name in used if name not in CONVENTIONS] == []


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream, collector):
    env = collector.env(
        OTEL_SERVICE_NAME="edge", OTEL_EXPORTER_OTLP_HEADERS="x-team=fake", TALLYGATE_ACCESS_LOG="1"
    )
    with Gateway(tmp_path_factory.mktemp("traces"), upstream.config(), env=env) as served:
        yield served.start()
    assert "Traceback" not in served.log()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_model_call_continues_the_callers_trace(gateway, upstream, collector, api, stream):
    team, model, (trace, sent) = Team(gateway), upstream.script(Turn(PRIVATE)), new_trace()
    reply = team.post(api, model, sent, stream=stream, metadata={"user_id": PRIVATE}).raise_for_status()
    call, door = collector.span(trace, f"chat {model}"), collector.span(trace, f"POST {reply.url.path}")
    assert (door.parent, call.parent, call.kind, call.failed) == (CALLERS_SPAN, door.id, "client", False)
    assert door.attributes["tallygate.request.id"] == reply.headers["x-tallygate-request"]
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic" if api == "messages" else "openai",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
        "tallygate.tenant": team.name,
    }
    assert expected.items() <= call.attributes.items()
    assert upstream.seen(model)[0].headers["traceparent"] == f"00-{trace}-{call.id}-01"
    assert gateway.events(team.name, "model.call")[0]["detail"]["trace"] == trace
    assert (collector.resource["service.name"], collector.headers["x-team"]) == ("edge", "fake")
    eventually(lambda: f'"trace_id":"{trace}"' in gateway.log())


@pytest.mark.parametrize("sent", [{}, {"traceparent": "00-nonsense"}])
def test_the_record_names_a_trace_that_began_here(gateway, upstream, collector, sent):
    team, model = Team(gateway), upstream.script(Fault(status=503))
    team.post("chat", model, sent)
    team.post("chat", PRIVATE, sent)
    failed, refused = (event["detail"]["trace"] for event in gateway.events(team.name, "model.call"))
    assert collector.span(failed, f"chat {model}").attributes["error.type"] == "503"
    assert (
        collector.span(refused, "POST /v1/chat/completions").attributes["tallygate.refusal"]
        == "model_not_found"
    )


def test_an_unsampled_call_is_still_on_the_record(gateway, upstream, collector):
    team, model = Team(gateway), upstream.script(Turn())
    (dropped, unsampled), (kept, sampled) = new_trace("00"), new_trace()
    team.post("chat", model, unsampled)
    team.post("chat", model, sampled)
    collector.span(kept, f"chat {model}")
    assert dropped not in {span.trace for span in collector.spans}
    assert [event["detail"]["trace"] for event in gateway.events(team.name, "model.call")] == [dropped, kept]
    assert upstream.seen(model)[0].headers["traceparent"].endswith("-00")


@pytest.mark.parametrize("era", ERAS)
def test_a_tool_call_has_its_decision_and_passes_the_trace_on(gateway, host, collector, era):
    async def find(call):
        metas.append(call.meta)
        return text(PRIVATE)

    async def pay(_):
        return text("Paid.")

    metas, tools = [], {"find": {"effect": "read"}, "pay": {"effect": "irreversible", "approval": "human"}}
    servers = {"bank": {"url": host.add(Server(find, pay, stateless=era == "stateless")), "tools": tools}}
    team = McpTeam(gateway, servers, approvals={"hold_seconds": 0})
    wire, (trace, meta), (transport, header) = team.wire("/mcp/bank", era), new_trace(), new_trace()
    for tool in ("find", "pay", PRIVATE):
        wire.post("tools/call", {"name": tool, "arguments": {"q": PRIVATE}, "_meta": meta}, header)

    found, out = (collector.span(trace, "tools/call find", kind) for kind in ("server", "client"))
    assert (found.parent, found.links, out.parent, out.links) == (CALLERS_SPAN, [transport], found.id, [])
    expected = {"mcp.method.name": "tools/call", "gen_ai.tool.name": "find", "tallygate.decision": "allow"}
    assert expected.items() <= found.attributes.items()
    assert metas[0]["traceparent"] == f"00-{trace}-{out.id}-01"
    assert team.events("tool.intent")[0]["detail"]["trace"] == trace
    asked = collector.span(trace, "tools/call pay").attributes
    assert asked["tallygate.outcome"] == "needs_human"
    assert "approval_required" in asked["tallygate.reasons"]
    assert collector.span(trace, "tools/call").failed

    wire.post("tools/call", {"name": "find", "arguments": {}}, header)
    assert collector.span(transport, "tools/call find", "server").attributes["tallygate.outcome"] == "ok"


def test_a_hosted_run_continues_the_request_that_started_it(gateway, host, upstream, collector):
    shop, (trace, sent) = Shop(gateway, host, upstream, [look(), DONE]), new_trace()
    wanted = {"agent": "support", "input": PRIVATE}
    run = gateway.http.post("/runs", json=wanted, headers=bearer(shop.key.key) | sent).json()["id"]
    agent = collector.span(trace, "invoke_agent support")
    assert agent.parent == collector.span(trace, "POST /runs").id
    assert agent.attributes["gen_ai.conversation.id"] == run
    inside = [span.name for span in collector.spans if span.parent == agent.id]
    assert inside == [f"chat {shop.model}", "execute_tool get_order", f"chat {shop.model}"]


def test_a_delegation_passes_the_trace_to_the_agent(gateway, collector, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
    from tests.a2a.sdk import agents

    with agents() as new_agent:
        team, (trace, meta) = Delegator(gateway, new_agent()), new_trace()
        arguments = {"text": f"echo {PRIVATE}"}
        team.hub().post("tools/call", {"name": "remote__auditor", "arguments": arguments, "_meta": meta})
        span = collector.span(trace, "invoke_agent auditor")
        assert (span.attributes["tallygate.decision"], span.failed) == ("allow", False)
        assert team.agent.headers[-1]["traceparent"] == f"00-{trace}-{span.id}-01"


def test_calls_go_on_while_the_collector_hangs(tmp_path, upstream):
    with collecting() as stuck:
        stuck.hangs = True
        small = {"OTEL_BSP_MAX_QUEUE_SIZE": "4", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "2"}
        env = stuck.env(OTEL_EXPORTER_OTLP_TIMEOUT="600", **small)
        with Gateway(tmp_path, upstream.config(), env=env) as gateway:
            team, model = Team(gateway.start()), upstream.script(Turn())
            assert {team.post("chat", model).status_code for _ in range(50)} == {200}
            assert stuck.headers
            gateway.process.terminate()
            gateway.process.wait(20)
    assert len(gateway.log().splitlines()) <= 3


def test_a_protocol_that_is_not_spoken_is_named_and_calls_go_on(tmp_path, upstream, collector):
    env = collector.env(OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    with Gateway(tmp_path, upstream.config(), env=env) as gateway:
        model = upstream.script(Turn())
        Team(gateway.start()).post("chat", model, new_trace()[1]).raise_for_status()
    assert "'grpc' is not supported" in json.loads(gateway.log())["message"]
    assert "traceparent" not in upstream.seen(model)[0].headers
