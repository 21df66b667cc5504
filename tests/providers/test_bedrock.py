import json
import struct
from base64 import b64encode
from zlib import crc32

import pytest
from aiohttp import web

from tests.providers.cloud import TURN, claude_calls, cloud, plain_http, served
from tests.support import wire
from tests.support.offline import offline

pytestmark = pytest.mark.long

MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"
KEYS = {"access_key_id": "AKIAFAKE", "secret_access_key": "fake-secret", "session_token": "fake-session"}
STREAM = "application/vnd.amazon.eventstream"


def frame(payload, **headers):
    head = b""
    for name, value in headers.items():
        name = b":" + name.replace("_", "-").encode()
        head += bytes([len(name)]) + name + struct.pack("!BH", 7, len(value)) + value.encode()
    payload = json.dumps(payload).encode()
    prelude = struct.pack("!II", len(head) + len(payload) + 16, len(head))
    message = prelude + struct.pack("!I", crc32(prelude)) + head + payload
    return message + struct.pack("!I", crc32(message))


def frames():
    events = (event.partition(b"data: ")[2].strip() for event in wire.messages(TURN, {"model": "claude"})[1])
    return [
        frame({"bytes": b64encode(event).decode(), "p": "abc"}, message_type="event", event_type="chunk")
        for event in events
    ]


def is_signed(asked):
    """Signs what arrived once more, as AWS does."""
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    parts = dict(part.split("=") for part in asked.headers["authorization"].replace(",", "").split()[1:])
    headers = {name: asked.headers[name] for name in parts["SignedHeaders"].split(";")}
    request = AWSRequest("POST", f"http://{asked.headers['host']}{asked.path}", headers, asked.raw)
    request.context["timestamp"] = asked.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(*KEYS.values()), "bedrock", "us-east-1")
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    return (parts["Credential"], parts["Signature"]) == (signer.scope(request), signature)


def bedrock(asked):
    if asked.headers["authorization"] != "Bearer fake-bedrock-key" and not is_signed(asked):
        return web.json_response({"message": f"The canonical string was {asked.headers}"}, status=403)
    if asked.path.endswith("/count-tokens"):
        return web.json_response({"inputTokens": 7})
    if asked.path.endswith("/invoke"):
        return web.json_response(wire.messages(TURN, {"model": "claude"})[0])
    data = b"".join(frames())
    return [data[start : start + 97] for start in range(0, len(data), 97)], STREAM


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
