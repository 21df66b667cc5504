import pytest
from aiohttp import web

from tests.providers.aws import KEYS, STREAM, bedrock, frame, frames
from tests.providers.cloud import claude_calls, cloud, plain_http, served
from tests.support.offline import offline

pytestmark = pytest.mark.long

MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"


@offline
def test_claude_on_bedrock(tmp_path):
    import anthropic

    lines = [f"aws_{name} = {value}" for name, value in KEYS.items()]
    (tmp_path / "aws").write_text("\n".join(["[team]", *lines]))
    with cloud(bedrock) as aws:
        usual = {"api": "bedrock", "region": "us-east-1", "base_url": aws.url}
        providers = {
            "keys": usual | {"aws": KEYS},
            "bearer": usual | {"api_key": "fake-bedrock-key"},
            "profile": usual | {"aws": {"profile": "team"}},
            "wrong": usual | {"aws": KEYS | {"secret_access_key": "another"}},
            "lost": usual | {"aws": {"profile": "gone"}},
        }
        models = {f"{name}/*": {"provider": name, "model": "*"} for name in providers}
        models |= {"arn": {"provider": "keys", "model": ARN, "base_model": MODEL}}
        sdk = {"base_url": aws.url, "aws_region": "us-east-1", "http_client": plain_http()}
        names = ("aws_access_key", "aws_secret_key", "aws_session_token")
        signing = anthropic.AnthropicBedrock(**sdk, **dict(zip(names, KEYS.values(), strict=True)))
        env = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws")}
        with served(tmp_path, providers, models, env) as team:
            for direct, model, route in (
                (signing, MODEL, f"keys/{MODEL}"),
                (signing, MODEL, f"profile/{MODEL}"),
                (signing, ARN, "arn"),
                (anthropic.AnthropicBedrock(**sdk, api_key="fake-bedrock-key"), MODEL, f"bearer/{MODEL}"),
            ):
                headers = (
                    "x-amz-security-token",
                    "anthropic-beta",
                    "anthropic-version",
                    "x-api-key",
                    "accept",
                )
                aws.alike(claude_calls(model), direct, claude_calls(route), team.anthropic(), *headers)
            assert [(row["cost"], row["estimated"]) for row in team.rows()] == [("0.00495", False)] * 8
            team.post("messages", "arn", {"anthropic-version": "2023-06-01"}).raise_for_status()
            assert aws.asked[-1].body["anthropic_version"] == "bedrock-2023-05-31"
            check_refusals(team, aws)
            check_broken_streams(team, aws)


def check_refusals(team, aws):
    for name in ("wrong", "lost"):
        reply = team.post("messages", f"{name}/{MODEL}")
        assert (reply.status_code, reply.json()["error"]["code"]) == (502, "provider_misconfigured")
        assert "fake-session" not in reply.text
        assert team.rows()[-1]["cost"] == "0"
    assert team.post("messages", f"keys/../{MODEL}").status_code == 404
    aws.answer = lambda _: web.json_response({"message": "Slow"}, status=429, headers={"Retry-After": "3"})
    reply = team.post("messages", "arn", stream=True)
    assert reply.json() == {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow"}}
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "3")


def check_broken_streams(team, aws):
    throttled = frame({"message": "Slow"}, message_type="exception", exception_type="throttlingException")
    for ending, words in (
        (throttled, "rate_limit_error"),
        (frames()[4][:-1] + b"?", "damaged"),
        (frames()[4][:20], "ended before"),
    ):
        aws.answer = lambda _, ending=ending: ([*frames()[:4], ending], STREAM)
        assert words in team.post("messages", "arn", stream=True).text
        assert team.rows()[-1]["status"] == "failed"
